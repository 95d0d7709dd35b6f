// The field for a message's address, which suggests people, sessions, repositories and channels.

import { get, me } from "../api.js";
import { fill, h, newId, plural } from "../dom.js";
import { allChannels } from "./channels.js";
import { isPerson } from "./status.js";

const SUGGESTIONS_SHOWN = 8;
const HELP = "A person as @bob, a group as @bob,@carol, a session, repo:NAME or #channel.";

/** Every address that can be suggested, with the `label` and the `detail` that describe it. */
export async function loadAddresses() {
  const [{ members }, roster, channels] = await Promise.all([
    get("/v1/members"),
    get("/v1/sessions"),
    allChannels(),
  ]);
  const sessions = roster.sessions.filter((session) => !isPerson(session.session_id));
  const repos = new Map();
  for (const { repo } of sessions) {
    if (repo) repos.set(repo, (repos.get(repo) ?? 0) + 1);
  }
  const named = (address, detail) => ({ address, label: address, detail });
  const online = (count) => (count ? `${plural(count, "session")} online` : "no session online");
  return [
    ...sessions.map(describeSession),
    ...members
      .filter(({ member, sessions_online: count }) => member !== me.member || count)
      .map(({ member, role, sessions_online: count }) =>
        named(`@${member}`, `${role === "bot" ? "Bot" : "Person"}, ${online(count)}`),
      ),
    ...[...repos].map(([repo, count]) => named(`repo:${repo}`, `Repository, ${online(count)}`)),
    ...channels.map(({ name, subscribers }) =>
      named(`#${name}`, `Channel, ${plural(subscribers, "subscriber")}`),
    ),
    named("@all", "Every session that is online"),
  ];
}

function describeSession({ session_id: address, member, name, repo, state, blocked, status }) {
  const detail = [repo ? `Session in ${repo}` : "Session", blocked ?? state, status];
  return { address, label: `${member}/${name}`, detail: detail.filter(Boolean).join(", ") };
}

/** A combobox. `onChange` is called at each change of the address, and `onDone` on Enter. */
export function addressField({ value, onChange, onDone }) {
  const list = h("ul.plain.menu.suggestions", {
    id: newId(),
    role: "listbox",
    "aria-label": "Addresses",
    hidden: true,
  });
  const hint = h("span.hint", { id: newId() });
  const input = h("input", {
    id: newId(),
    value,
    role: "combobox",
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
    placeholder: "Type a name",
    "aria-autocomplete": "list",
    "aria-expanded": "false",
    "aria-controls": list.id,
    "aria-describedby": hint.id,
  });
  let known = [];
  let shown = [];
  let active = -1;

  const described = () => known.find((each) => each.address === input.value.trim());

  /** In a group, only the last member is being typed. */
  function typed() {
    const start = input.value.lastIndexOf(",") + 1;
    return {
      before: input.value.slice(0, start),
      last: input.value.slice(start).trim().toLowerCase(),
    };
  }

  function suggest() {
    const { before, last } = typed();
    const fits = ({ address, label }) => {
      const isMember = address.startsWith("@") && address !== "@all";
      if (before && (!isMember || before.includes(`${address},`))) return false;
      return label.toLowerCase().includes(last);
    };
    open(described() ? [] : known.filter(fits).slice(0, SUGGESTIONS_SHOWN));
  }

  function open(suggestions) {
    shown = suggestions;
    list.hidden = !shown.length;
    input.ariaExpanded = String(shown.length > 0);
    fill(list, shown.map(drawOption));
    activate(-1);
  }

  function drawOption(each) {
    const option = h(
      "li",
      { id: newId(), role: "option" },
      h("b", each.label),
      h("div.hint.truncate", each.detail),
    );
    // The field must keep the focus until the click has ended.
    option.addEventListener("mousedown", (event) => event.preventDefault());
    option.addEventListener("click", () => pick(each));
    return option;
  }

  function activate(index) {
    active = index;
    [...list.children].forEach((option, place) =>
      option.setAttribute("aria-selected", place === index),
    );
    if (index < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[index].id);
    list.children[index]?.scrollIntoView({ block: "nearest" });
  }

  function pick({ address }) {
    input.value = typed().before + address;
    open([]);
    changed();
  }

  function changed() {
    const match = described();
    hint.textContent = match ? `${match.label}: ${match.detail}` : HELP;
    onChange(input.value.trim(), match?.label);
  }

  input.addEventListener("input", () => {
    suggest();
    changed();
  });
  input.addEventListener("click", suggest);
  input.addEventListener("blur", () => open([]));
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      if (!shown.length) suggest();
      if (shown.length) activate(Math.min(Math.max(active + step, 0), shown.length - 1));
    } else if (event.key === "Enter") {
      if (active >= 0) pick(shown[active]);
      onDone();
    } else if (event.key === "Escape" && shown.length) {
      open([]);
    } else {
      return;
    }
    event.preventDefault();
  });

  changed();
  return {
    element: h(
      "div.field.address",
      h("label", { for: input.id }, "To"),
      h("div.combobox", input, list),
      hint,
    ),
    focus: () => input.focus(),
    offer(addresses) {
      known = addresses;
      changed();
      if (document.activeElement === input) suggest();
    },
  };
}
