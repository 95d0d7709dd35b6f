// The half of Brigade's plugin that runs in OpenCode's server. It reports events to Brigade's MCP
// server, and carries out the answers. ../host.py decides what each event means.

import { Channel } from "../../channel/client.mjs";
import { WORK_COMMAND, addServer, addWorkCommand } from "./config.mjs";
import { Terminal } from "./link.mjs";

const CONNECT_MS = 10_000;
const EDIT_TOOLS = ["edit", "write", "apply_patch"];
const DIALOG_OPENS = ["permission.asked", "question.asked"];
const DIALOG_CLOSES = ["permission.replied", "question.replied", "question.rejected"];
const REFUSED =
  "Your user has not agreed to this. Do not try it another way. Tell them why you asked.";

const contextPart = (text) => ({ type: "text", text, metadata: { brigade: "context" } });

/** A part that goes along with a prompt. OpenCode orders a message's parts by their ids. */
function addedPart(text, { after }) {
  const { id, sessionID, messageID } = after;
  return { ...contextPart(text), id: `${id}b`, sessionID, messageID, synthetic: true };
}

/** The plugin in one folder. OpenCode makes one for each folder, with an MCP server of its own. */
class Plugin {
  #client;
  #directory;
  #root;
  #key = crypto.randomUUID();
  #channel;
  #terminal;
  #serverName = "";
  #serverStart;
  #lastReport = Promise.resolve();
  #sessions = new Map();
  #prompts = new Map();
  #warnings = new Map();

  constructor({ client, directory, root }) {
    this.#client = client;
    this.#directory = directory;
    this.#root = root;
    this.#terminal = new Terminal({ onView: () => this.#reportView() });
    this.#channel = new Channel({
      host: "opencode",
      key: this.#key,
      onConnect: () => this.#reportView(),
      onPush: (post) => this.#terminal.call("post", post),
    });
  }

  hooks() {
    return {
      config: async (config) => {
        this.#serverName = addServer(config, { root: this.#root, key: this.#key });
        addWorkCommand(config, { root: this.#root });
      },
      event: ({ event }) => this.#onEvent(event.type, event.properties ?? {}),
      "chat.message": (_, { message, parts }) => this.#onPrompt(message, parts),
      "command.execute.before": (command, { parts }) => this.#onCommand(command, parts),
      "tool.execute.before": (call, { args }) => this.#beforeTool(call, args ?? {}),
      "tool.execute.after": (call, result) => this.#afterTool(call, result),
      dispose: async () => {
        this.#channel.close();
        this.#terminal.close();
      },
    };
  }

  #reportView() {
    const view = this.#terminal.view;
    if (view?.directory !== this.#directory) {
      return this.#channel.send({ event: "view", takes_posts: false });
    }
    const { conversation, created, takesPosts } = view;
    return this.#channel.send({ event: "view", conversation, created, takes_posts: takesPosts });
  }

  /** Send an event about one of OpenCode's sessions. Events keep their order. */
  async #report(sessionID, event, apply = () => {}) {
    const place = this.#lastReport.then(() => this.#locate(sessionID)).catch(() => null);
    this.#lastReport = place;
    const where = await place;
    if (!where) return null;
    return this.#channel.send({ ...event, ...where }, (answer) => {
      if (answer.notice) this.#terminal.call("notify", answer.notice).catch(() => {});
      return apply(answer);
    });
  }

  /** To OpenCode, a subagent is a session that has a parent. */
  async #locate(sessionID) {
    let session = await this.#session(sessionID);
    const subagent = session.parentID ? sessionID : "";
    while (session.parentID) session = await this.#session(session.parentID);
    return { conversation: session.id, created: session.time.created, subagent };
  }

  async #session(id) {
    if (!this.#sessions.has(id)) {
      const { data } = await this.#client.session.get({ path: { id }, throwOnError: true });
      this.#sessions.set(id, data);
    }
    return this.#sessions.get(id);
  }

  /** A first prompt can be ahead of the server, for which its turn would wait in any case. */
  #untilServerHasStarted() {
    const start = async () => {
      const { data } = await this.#client.mcp.status();
      if (data[this.#serverName].status !== "connected") return;
      await this.#channel.untilConnected(CONNECT_MS);
    };
    this.#serverStart ??= this.#channel.isConnected ? Promise.resolve() : start().catch(() => {});
    return this.#serverStart;
  }

  async #onEvent(type, details) {
    const { sessionID, status, error, info, part } = details;
    if (type === "message.updated" && info.role === "user") {
      this.#notePrompt(info);
    } else if (type === "session.status") {
      await this.#report(sessionID, { event: status.type, text: status.message });
    } else if (type === "session.error" && sessionID) {
      await this.#report(sessionID, { event: "error", http_status: error?.data?.statusCode });
    } else if (type === "session.compacted") {
      await this.#report(sessionID, { event: "compacted" });
    } else if (DIALOG_OPENS.includes(type)) {
      await this.#report(sessionID, { event: "dialog_opened", id: details.id });
    } else if (DIALOG_CLOSES.includes(type)) {
      await this.#report(sessionID, { event: "dialog_closed", id: details.requestID });
    } else if (type === "message.part.updated") {
      await this.#onStored(part);
    }
  }

  /** Keep a session's latest prompt, which may be one that OpenCode has written by itself. */
  #notePrompt(message) {
    const known = this.#prompts.get(message.sessionID);
    if (!known || known.time.created <= message.time.created) {
      this.#prompts.set(message.sessionID, message);
    }
  }

  async #onStored(part) {
    if (part.type === "text" && part.metadata?.brigade === "context") {
      await this.#report(part.sessionID, { event: "stored", text: part.text });
    } else if (part.type === "tool" && part.state.status === "error") {
      this.#warnings.delete(part.callID);
      await this.#report(part.sessionID, { event: "tool_failed", id: part.callID });
    }
  }

  async #onPrompt(message, parts) {
    if (parts.every((part) => part.metadata?.brigade === "context")) return;
    this.#notePrompt(message);
    await this.#untilServerHasStarted();

    // The rest is OpenCode's own, or is the content of a file.
    const written = parts.filter((part) => part.type === "text" && !part.synthetic);
    const isPost = parts.some((part) => part.metadata?.brigade === "post");
    const event = {
      event: "prompt",
      text: written.map((part) => part.text).join("\n"),
      is_post: isPost,
      by_person: written.length > 0 && !isPost,
    };
    const answer = await this.#report(message.sessionID, event, ({ context }) => {
      if (context) parts.push(addedPart(context, { after: parts.at(-1) }));
    });
    if (isPost && answer?.turn_away) throw new Error(answer.turn_away);
  }

  async #onCommand({ command, sessionID, arguments: text }, parts) {
    // With no terminal, no offer could start a turn.
    if (command !== WORK_COMMAND || !this.#terminal.view) return;
    await this.#untilServerHasStarted();
    await this.#report(sessionID, { event: "work_command", text }, ({ context }) => {
      if (context) parts.push({ type: "text", text: context, synthetic: true });
    });
  }

  async #beforeTool({ tool, sessionID, callID }, args) {
    const event = { event: "before_tool", id: callID };
    const prefix = `${this.#serverName.replace(/[^\w-]/g, "_")}_`;
    if (tool.startsWith(prefix)) {
      Object.assign(event, { tool: tool.slice(prefix.length), arguments: args });
    } else if (EDIT_TOOLS.includes(tool)) {
      Object.assign(event, { file: args.filePath, patch: args.patchText });
    }
    const answer = await this.#report(sessionID, event);
    if (answer?.context) this.#warnings.set(callID, answer.context);
    if (answer?.ask && !(await this.#isAgreed(answer.ask, { sessionID, callID }))) {
      throw new Error([REFUSED, answer.context].filter(Boolean).join("\n"));
    }
    if (!answer && event.tool === "TeamTask" && /take/i.test(args.action)) {
      throw new Error("Brigade cannot check that your user agrees to this task. Tell them.");
    }
  }

  async #isAgreed(question, { sessionID, callID }) {
    await this.#report(sessionID, { event: "dialog_opened", id: callID });
    const isAgreed = await this.#terminal.call("ask", question).catch(() => false);
    await this.#report(sessionID, { event: "dialog_closed", id: callID });
    return isAgreed;
  }

  async #afterTool({ sessionID, callID }, result) {
    if (this.#warnings.has(callID)) {
      result.output += `\n\n${this.#warnings.get(callID)}`;
      this.#warnings.delete(callID);
    }
    await this.#report(sessionID, { event: "after_tool", id: callID }, async ({ context }) => {
      if (context) await this.#joinTurn(sessionID, context);
    });
  }

  /** Add a user's message to the running turn. With `noReply` it can start no other. */
  #joinTurn(sessionID, text) {
    // OpenCode takes a turn's settings from its latest message, so this one repeats them.
    const { agent, model, system, tools, format } = this.#prompts.get(sessionID);
    const settings = { agent, model, variant: model.variant, system, tools, format };
    return this.#client.session.prompt({
      path: { id: sessionID },
      body: { ...settings, noReply: true, parts: [contextPart(text)] },
      throwOnError: true,
    });
  }
}

/** The plugin for the Brigade that is installed at `root`. */
export function brigade(root) {
  const server = async ({ client, directory }) => {
    return new Plugin({ client, directory, root }).hooks();
  };
  return { id: "brigade", server };
}
