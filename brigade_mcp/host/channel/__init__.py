"""The private channel by which a hook command or a plugin reaches its own terminal's MCP server.

The server listens on a free loopback port, and writes an *entry* that only this user can read:
`hooks/HOST.KEY.PORT.json` in Brigade's home, with `version`, `port`, `client_secret` and
`server_secret`. The key is the host's process id, or a name that both sides know.

Each line is a JSON object. Both sides show a secret first, so another user cannot get in, and a
program that has taken over the port of a stale entry is told nothing and is not believed.

    client: {"secret": CLIENT_SECRET, "listens": true}      It listens if it takes pushes.
    server: {"secret": SERVER_SECRET}

    client: {"id": 1, "event": {...}}                       Events are handled in order.
    server: {"id": 1, "answer": {...}}
    client: {"id": 1, "passed": true}                       Only now is its mail handed over.

    server: {"push": 1, "message": {...}}
    client: {"push": 1, "result": ...}                      Or {"push": 1, "error": "..."}

The clients are `client.mjs` here, and `local/hook_command.py`.
"""
