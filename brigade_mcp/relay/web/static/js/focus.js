// Keeps the keyboard's place when a live update takes away the control that had it.
//
// The focus goes to the control that now has the same `data-key`. If there is none, it goes to the
// heading of the section that the control was in, or else to the start of the dialog or the page.

let inPage = null;
let inDialog = null;

document.addEventListener("focusin", ({ target }) => {
  const place = {
    control: target,
    section: target.closest("section"),
    top: target.closest("dialog, main"),
  };
  if (target.closest("dialog")) inDialog = place;
  else inPage = place;
});

function restore() {
  const focused = document.activeElement;
  // A dialog that has just closed keeps the focus until the page is next drawn.
  if (focused !== document.body && !focused.closest("dialog:not([open])")) return;
  const place = document.querySelector("dialog[open]") ? inDialog : inPage;
  if (!place?.top?.isConnected || place.control.isConnected) return;
  const { control, section, top } = place;
  const twins = top.querySelectorAll(`[data-key="${CSS.escape(control.dataset.key ?? "")}"]`);
  const candidates = [...twins, section?.querySelector("h2"), top.querySelector("h1, h2")];
  const next = candidates.find((candidate) => candidate?.checkVisibility());
  if (next?.matches("h1, h2")) next.tabIndex = -1;
  next?.focus({ preventScroll: true });
}

new MutationObserver(restore).observe(document.body, { childList: true, subtree: true });
document.addEventListener("close", restore, { capture: true });
