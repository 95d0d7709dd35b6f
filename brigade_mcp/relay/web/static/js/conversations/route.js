// What the screen shows is named after the # of its address, as in #thread=ID or #channel=general.
// That part never reaches a server's log.

/** The current address's fields, such as { thread: "msg_…" }. */
export function currentRoute() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function linkTo(route) {
  return `#${new URLSearchParams(route)}`;
}

/** Show a view. If it is shown already, as with a search that is repeated, it starts afresh. */
export function goTo(route) {
  if (location.hash === linkTo(route)) window.dispatchEvent(new Event("hashchange"));
  else location.hash = linkTo(route);
}
