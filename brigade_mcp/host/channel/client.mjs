// A plugin's end of the channel to Brigade's MCP server, for Node and Bun.
// __init__.py, in the same folder of Brigade's source, describes the protocol.

import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";

const VERSION = 1;
const MOST_LINE_BYTES = 4 * 2 ** 20;
const PATIENCE_MS = 5000;
const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 1000;

/** The same folder as `home()` in local/files.py. */
export function brigadeHome() {
  const { BRIGADE_HOME, XDG_DATA_HOME, LOCALAPPDATA } = process.env;
  if (BRIGADE_HOME) return BRIGADE_HOME.replace(/^~(?=$|[\\/])/, () => os.homedir());
  if (process.platform === "win32") {
    return path.join(LOCALAPPDATA || path.join(os.homedir(), "AppData", "Local"), "brigade");
  }
  const usual = process.platform === "darwin" ? "Library/Application Support" : ".local/share";
  return path.join(XDG_DATA_HOME?.trim() || path.join(os.homedir(), usual), "brigade");
}

/** The entries that servers have written for this key, with the newest first. */
function findEntries(home, host, key) {
  const folder = path.join(home, "hooks");
  const prefix = `${host}.${String(key).replace(/[^A-Za-z0-9]/g, "").slice(0, 100)}.`;
  const entries = [];
  for (const name of attempt(() => fs.readdirSync(folder)) ?? []) {
    if (!name.startsWith(prefix)) continue;
    const file = path.join(folder, name);
    const entry = attempt(() => ({
      ...JSON.parse(fs.readFileSync(file, "utf8")),
      time: fs.statSync(file).mtimeMs,
    }));
    if (entry?.version === VERSION) entries.push(entry);
  }
  return entries.sort((one, other) => other.time - one.time);
}

function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function onLines(socket, receive) {
  let unread = "";
  socket.setEncoding("utf8");
  socket.on("data", (text) => {
    const lines = (unread + text).split("\n");
    unread = lines.pop();
    if (unread.length > MOST_LINE_BYTES) socket.destroy();
    for (const line of lines) receive(attempt(() => JSON.parse(line)) ?? {});
  });
}

function write(socket, message) {
  if (!socket.destroyed) socket.write(`${JSON.stringify(message)}\n`);
}

/** A connection that opens by itself, and opens again when the server restarts. */
export class Channel {
  #options;
  #socket = null;
  #isClosed = false;
  #lastId = 0;
  #answerWaiters = new Map();
  #connectionWaiters = new Set();

  /**
   * `key` is the host's process id, or the name that the server's `Host` was given.
   * `onPush(message)` takes the server's pushes. What it returns or throws goes back.
   * `onConnect()` runs at each connection, so that a new server can be told how things stand.
   */
  constructor({ host, key = process.pid, home = brigadeHome(), onPush, onConnect }) {
    this.#options = { host, key, home, onPush, onConnect };
    this.#keepConnected();
  }

  get isConnected() {
    return this.#socket !== null;
  }

  /** Resolves to whether there is a connection, at the latest after `ms`. */
  untilConnected(ms = PATIENCE_MS) {
    if (this.isConnected) return Promise.resolve(true);
    return new Promise((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        this.#connectionWaiters.delete(finish);
        resolve(this.isConnected);
      };
      const timer = setTimeout(finish, ms);
      this.#connectionWaiters.add(finish);
    });
  }

  /**
   * Resolves to the server's answer, or to null where there is none. It never rejects.
   * The answer's mail counts as handed over once `apply(answer)` has finished. If that throws or
   * returns false, the mail comes again.
   */
  async send(event, apply = () => {}) {
    const socket = this.#socket;
    const id = ++this.#lastId;
    const line = attempt(() => `${JSON.stringify({ id, event })}\n`);
    if (!socket || !line || Buffer.byteLength(line) > MOST_LINE_BYTES) return null;

    let timer;
    const answer = await new Promise((resolve) => {
      timer = setTimeout(resolve, PATIENCE_MS, null);
      this.#answerWaiters.set(id, resolve);
      socket.write(line);
    });
    clearTimeout(timer);
    this.#answerWaiters.delete(id);
    if (answer === null) return null;

    let passed = false;
    try {
      passed = (await apply(answer)) !== false;
    } catch {
      // The server is told below.
    }
    write(socket, { id, passed });
    return answer;
  }

  close() {
    this.#isClosed = true;
    this.#socket?.end();
  }

  async #keepConnected() {
    const { home, host, key } = this.#options;
    let pause = FIRST_RETRY_MS;
    while (!this.#isClosed) {
      for (const entry of findEntries(home, host, key)) {
        if (await this.#use(entry).catch(() => false)) {
          pause = FIRST_RETRY_MS;
          break;
        }
      }
      await new Promise((resolve) => setTimeout(resolve, pause).unref());
      pause = Math.min(pause * 1.1, LAST_RETRY_MS);
    }
  }

  /** Resolves when the connection has ended, to whether the entry's own server was there. */
  #use(entry) {
    return new Promise((resolve) => {
      const socket = net.connect({ host: "127.0.0.1", port: entry.port, noDelay: true });
      const timer = setTimeout(() => socket.destroy(), PATIENCE_MS).unref();
      socket.unref();
      socket.on("error", () => {}); // "close" follows.
      socket.on("close", () => {
        clearTimeout(timer);
        const wasConnected = this.#socket === socket;
        this.#socket = null;
        for (const giveUp of this.#answerWaiters.values()) giveUp(null);
        resolve(wasConnected);
      });
      onLines(socket, (message) => {
        if (this.#socket === socket) {
          this.#receive(socket, message);
        } else if (!this.#isClosed && !socket.destroyed && message.secret === entry.server_secret) {
          clearTimeout(timer);
          this.#begin(socket);
        } else {
          socket.destroy();
        }
      });
      write(socket, { secret: entry.client_secret, listens: Boolean(this.#options.onPush) });
    });
  }

  async #begin(socket) {
    this.#socket = socket;
    for (const finish of this.#connectionWaiters) finish();
    try {
      await this.#options.onConnect?.();
    } catch {
      // A plugin's failure must not end its host.
    }
  }

  async #receive(socket, { id, answer, push, message }) {
    if (push === undefined) {
      const resolve = this.#answerWaiters.get(id);
      if (resolve) resolve(answer ?? {});
      else write(socket, { id, passed: false }); // It has come too late.
      return;
    }
    try {
      write(socket, { push, result: (await this.#options.onPush(message)) ?? null });
    } catch (error) {
      write(socket, { push, error: String(error) });
    }
  }
}
