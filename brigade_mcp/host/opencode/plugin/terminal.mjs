// The half of Brigade's plugin that runs in OpenCode's terminal interface.
// Only this half can start a turn, so none starts where no terminal shows it.

import { getOwner } from "solid-js";

import { Offer } from "./link.mjs";

const LOOK_MS = 200;
const NOTICE_MS = 12_000;
const PLAN = "plan";

/** The conversations that a post has started. */
const startedHere = new Set();

/** A conversation that is newer than this was started from the present home screen. */
let homeSince = Date.now() - process.uptime() * 1000;

/** The agent and the model that the user has selected. No public interface gives them. */
class Selection {
  #store;

  constructor(api) {
    const findStore = () => {
      const contexts = getOwner()?.context ?? {};
      const stores = Reflect.ownKeys(contexts).map((key) => contexts[key]);
      this.#store = stores.find((each) => each?.agent?.current && each.model?.current);
      return null;
    };
    api.slots.register({ slots: { app: findStore } });
  }

  /** Undefined where they cannot be read. A post could then leave Plan mode, so none is made. */
  read() {
    const agent = this.#store?.agent.current()?.name;
    const model = this.#store?.model.current();
    if (!agent || !model) return undefined;
    return {
      agent,
      model: { providerID: model.providerID, modelID: model.modelID },
      variant: this.#store.model.variant?.current(),
    };
  }
}

/** What is on the screen. A subagent's screen counts as its conversation's. */
function look(api, selection) {
  const route = api.route.current;
  const knowsSelection = selection.read() !== undefined;
  if (route.name === "home" && api.state.ready) {
    const { directory } = api.state.path;
    return { directory, conversation: "", created: homeSince, takesPosts: knowsSelection };
  }
  if (route.name === "session") homeSince = Date.now();
  let session = route.name === "session" && api.state.session.get(route.params.sessionID);
  while (session?.parentID) session = api.state.session.get(session.parentID);
  if (!session) return { takesPosts: false };

  // The selection follows a conversation only once its messages have loaded.
  const hasMessages = api.state.session.messages(session.id).length > 0;
  const hasLoaded = hasMessages || startedHere.has(session.id);
  return {
    directory: session.directory,
    conversation: session.id,
    created: session.time.created,
    // After /undo, any prompt would drop the messages that /redo can still bring back.
    takesPosts: knowsSelection && hasLoaded && !session.revert,
  };
}

async function post(api, selection, { conversation, text }) {
  const view = look(api, selection);
  if (!view.takesPosts || view.conversation !== conversation) {
    throw new Error("The terminal no longer shows this conversation.");
  }
  const selected = selection.read();
  let sessionID = conversation;
  if (!sessionID) {
    sessionID = (await api.client.session.create({}, { throwOnError: true })).data.id;
    startedHere.add(sessionID);
    api.route.navigate("session", { sessionID });
  } else if (api.state.session.get(sessionID).agent === PLAN) {
    selected.agent = PLAN; // Only the user's own prompt ends Plan mode.
  }
  // A text part is never searched for a command, a file or an agent's name.
  const parts = [{ type: "text", text, metadata: { brigade: "post" } }];
  await api.client.session.promptAsync({ sessionID, ...selected, parts }, { throwOnError: true });
}

/** Resolves to whether the user agrees. "No" comes first, as they may be about to press Enter. */
function ask(api, question) {
  return new Promise((resolve) => {
    const dialog = () =>
      api.ui.DialogSelect({
        title: question,
        placeholder: "Choose with the arrow keys",
        skipFilter: true,
        options: [
          { title: "No", value: false },
          { title: "Yes, go ahead", value: true },
        ],
        onSelect({ value }) {
          resolve(value);
          api.ui.dialog.clear();
        },
      });
    api.ui.dialog.replace(dialog, () => resolve(false));
  });
}

async function tui(api) {
  const selection = new Selection(api);
  let lastQuestion = Promise.resolve();
  const offer = new Offer({
    post: (input) => post(api, selection, input),
    notify: (message) => api.ui.toast({ message, duration: NOTICE_MS }),
    ask(question) {
      // A second dialog would replace the first.
      lastQuestion = lastQuestion.catch(() => {}).then(() => ask(api, question));
      return lastQuestion;
    },
  });

  let shown;
  const timer = setInterval(() => {
    const view = look(api, selection);
    if (JSON.stringify(view) === shown) return;
    shown = JSON.stringify(view);
    offer.show(view);
  }, LOOK_MS);
  api.lifecycle.onDispose(() => {
    clearInterval(timer);
    offer.close();
  });
}

export default { id: "brigade", tui };
