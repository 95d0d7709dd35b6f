// How the plugin's two halves talk. They are threads of one process, so nothing else can join in.

const NAME = "brigade";

function open(receive) {
  const port = new BroadcastChannel(NAME);
  port.onmessage = ({ data }) => receive(data);
  port.unref?.();
  return port;
}

/** The terminal half's end. It serves `methods`, and says what the terminal shows. */
export class Offer {
  #port;
  #view = null;

  constructor(methods) {
    this.#port = open(async ({ type, id, method, input }) => {
      if (type === "hello") this.show(this.#view);
      if (type !== "call") return;
      try {
        this.#port.postMessage({ type: "reply", id, result: await methods[method](input) });
      } catch (error) {
        this.#port.postMessage({ type: "reply", id, error: String(error) });
      }
    });
  }

  show(view) {
    this.#view = view;
    this.#port.postMessage({ type: "view", view });
  }

  close() {
    this.show(null);
    this.#port.close();
  }
}

/** The hooks half's end. `view` is null where there is no terminal, as in `opencode run`. */
export class Terminal {
  view = null;
  #port;
  #calls = new Map();

  constructor({ onView }) {
    this.#port = open((message) => {
      if (message.type === "reply") this.#calls.get(message.id)?.(message);
      if (message.type !== "view") return;
      this.view = message.view;
      if (!this.view) {
        for (const finish of this.#calls.values()) finish({ error: "The terminal has closed." });
      }
      onView();
    });
    this.#port.postMessage({ type: "hello" });
  }

  async call(method, input) {
    if (!this.view) throw new Error("No terminal is open.");
    const id = crypto.randomUUID();
    const reply = new Promise((resolve) => this.#calls.set(id, resolve));
    this.#port.postMessage({ type: "call", id, method, input });
    const { result, error } = await reply;
    this.#calls.delete(id);
    if (error) throw new Error(error);
    return result;
  }

  close() {
    this.#port.close();
  }
}
