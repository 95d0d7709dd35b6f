// What the plugin adds to OpenCode's configuration, in memory only.

import fs from "node:fs";
import path from "node:path";

export const WORK_COMMAND = "brigade:work";

const START_MS = 120_000;

function runsBrigade(entry) {
  const command = entry?.command ?? [];
  return command.at(-1) === "mcp" && command.some((word) => /brigade/i.test(word));
}

/** An entry that the user wrote for Brigade is taken over, so that only one server runs. */
function serverName(servers) {
  const ownEntry = Object.keys(servers).find((name) => runsBrigade(servers[name]));
  const isTeamTaken = Boolean(servers.team?.command || servers.team?.url);
  return ownEntry ?? (isTeamTaken ? "brigade" : "team");
}

/** Add the MCP server, and return its name. */
export function addServer(config, { root, key }) {
  config.mcp ??= {};
  const name = serverName(config.mcp);
  const entry = config.mcp[name] ?? {};
  config.mcp[name] = {
    timeout: START_MS,
    ...entry,
    type: "local",
    command: [path.join(root, "bin", "brigade"), "mcp"],
    environment: {
      ...entry.environment,
      BRIGADE_HOST: "opencode",
      BRIGADE_OPENCODE_KEY: key,
      BRIGADE_OPENCODE_RESULT_BYTES: String(config.tool_output?.max_bytes ?? ""),
    },
  };
  return name;
}

export function addWorkCommand(config, { root }) {
  const skill = fs.readFileSync(path.join(root, "skills", "work", "SKILL.md"), "utf8");
  config.command ??= {};
  config.command[WORK_COMMAND] = {
    description: skill.match(/^description: (.*)$/m)[1],
    template: skill.split(/^---\s*$/m).at(-1),
  };
}
