// Builds the page from text. Nothing here parses markup, so a teammate's words stay words.

const SVG = "http://www.w3.org/2000/svg";

// These hold a control's live state, which its attribute only seeds.
const PROPERTIES = new Set(["value", "checked", "selected"]);

/**
 * An element, as in h("a.button.small", { href, onclick }, "Open").
 * The attributes may be left out. Strings become text, arrays are flattened, and null, undefined
 * and false are skipped.
 */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, rest);
}

/** Like `h`, for the elements of a drawing. */
export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, rest);
}

function build(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes);
  fill(element, rest);
  for (const [name, value] of Object.entries(attributes)) {
    if (!isAbsent(value)) setAttribute(element, name, value);
  }
  return element;
}

function setAttribute(element, name, value) {
  if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
  else if (name === "class") element.classList.add(...value.split(" ").filter(Boolean));
  else if (PROPERTIES.has(name)) element[name] = value;
  else element.setAttribute(name, value === true ? "" : value);
}

function isAbsent(value) {
  return value === null || value === undefined || value === false;
}

/** Replace an element's children. They are given as to `h`. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => !isAbsent(child)));
  return element;
}

export function byId(id) {
  return document.getElementById(id);
}

const drawn = new WeakMap();
const FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex]";

/**
 * Make a parent's children show these items, and draw again only those whose JSON has changed.
 * A live update therefore keeps the reader's focus, selection and place.
 */
export function syncList(parent, items, keyOf, draw) {
  const before = drawn.get(parent) ?? new Map();
  const after = new Map();
  const focused = document.activeElement;
  let refocus = null;
  for (const item of items) {
    const key = keyOf(item);
    const json = JSON.stringify(item);
    const old = before.get(key);
    const element = old?.json === json ? old.element : draw(item);
    if (old?.element.contains(focused)) refocus = counterpart(focused, old.element, element);
    after.set(key, { json, element });
  }
  drawn.set(parent, after);
  arrange(parent, [...after.values()].map((entry) => entry.element));
  if (refocus && refocus !== document.activeElement) refocus.focus({ preventScroll: true });
}

/** The control in a new drawing that takes the place of one in the old. */
function counterpart(control, oldElement, newElement) {
  if (control === oldElement) return newElement;
  const index = [...oldElement.querySelectorAll(FOCUSABLE)].indexOf(control);
  const controls = newElement.querySelectorAll(FOCUSABLE);
  return controls[index] ?? controls[0];
}

function arrange(parent, elements) {
  const wanted = new Set(elements);
  for (const child of [...parent.childNodes]) {
    if (!wanted.has(child)) child.remove();
  }
  let next = parent.firstChild;
  for (const element of elements) {
    if (element === next) next = next.nextSibling;
    else parent.insertBefore(element, next);
  }
}

/** One of the drawings in templates/icons.html. */
export function icon(name) {
  return svg("svg.icon", { "aria-hidden": "true" }, svg("use", { href: `#i-${name}` }));
}

/** A name's first letter, in a colour that is always the same for that name. */
export function avatar(name) {
  const letters = [...name];
  const hue = letters.reduce((sum, letter) => (sum * 31 + letter.codePointAt(0) * 47) % 360, 0);
  const element = h("span.avatar", { "aria-hidden": "true" }, letters[0]?.toUpperCase());
  element.style.setProperty("--hue", hue);
  return element;
}

/** The tones are good, warning, danger, info and accent. With none, it is grey. */
export function badge(text, tone) {
  return h("span.badge", { class: tone }, text);
}

/** What stands in for a list with nothing in it: why it is empty, and what to do. */
export function emptyState(iconName, title, text, ...actions) {
  return h("div.empty", icon(iconName), h("div.empty-title", title), h("p", text), actions);
}

export function plural(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

let lastId = 0;

/** An id for an element that a label or an ARIA attribute must name. */
export function newId() {
  lastId += 1;
  return `element-${lastId}`;
}
