-- Load for wrk. Each line of the file named by the first argument is one sender: a path, a token
-- and a body, with tabs between them. @N@ in the body becomes a number that no other request has.
local senders, count, run = {}, 0, nil

function init(args)
  run = args[2]
  for line in io.lines(args[1]) do
    local path, token, body = line:match("([^\t]*)\t([^\t]*)\t(.*)")
    local headers = { ["Content-Type"] = "application/json" }
    if token ~= "" then headers["Authorization"] = "Bearer " .. token end
    table.insert(senders, { path = path, headers = headers, body = body })
  end
end

function request()
  count = count + 1
  local sender = senders[count % #senders + 1]
  return wrk.format("POST", sender.path, sender.headers, (sender.body:gsub("@N@", run .. "-" .. count)))
end

function done(summary)
  local e = summary.errors
  local failed = e.connect + e.read + e.write + e.status + e.timeout
  io.write(string.format("RESULT %d %d %d\n", summary.requests, failed, summary.duration))
end
