// Shows a teammate's text: fenced code as code, `code`, **bold** and web addresses as links.
// All else is shown as it was written. A link's text is always its address.

import { apiUrl, path } from "./api.js";
import { fill, h, icon } from "./dom.js";

const OPENING_FENCE = /^ {0,8}(`{3,}|~{3,})([^`]*)$/;
const INLINE = /`([^`\n]+)`|(?<![\w*/])\*\*(?=\w)([^*\n]+)\*\*|\b(https?:\/\/[^\s<>"`]+)/g;
const LINK_ENDINGS = ".,;:!?'*]";

// These reorder the text around them, so code would not read as it runs.
const REORDERING = /[\u202a-\u202e\u2066-\u2069]/g;

export function richText(text) {
  const blocks = splitAtFences(text).map(({ lines, language }) => {
    const content = lines.join("\n");
    if (language !== undefined) return codeBlock(content, { label: language });
    if (!content.trim()) return null;
    const first = lines.findIndex((line) => line.trim());
    return h("p.prose", { dir: "auto" }, inline(lines.slice(first).join("\n").trimEnd()));
  });
  return h("div.rich", blocks);
}

function splitAtFences(text) {
  const blocks = [{ lines: [] }];
  let fence = null;
  for (const line of text.split(/\r?\n/)) {
    const opening = fence ? null : OPENING_FENCE.exec(line);
    if (opening) {
      fence = opening[1];
      blocks.push({ lines: [], language: opening[2].trim() });
    } else if (fence && closes(line.trim(), fence)) {
      fence = null;
      blocks.push({ lines: [] });
    } else {
      blocks.at(-1).lines.push(line);
    }
  }
  return blocks;
}

function closes(line, fence) {
  return line.startsWith(fence) && [...line].every((character) => character === fence[0]);
}

function inline(text) {
  const parts = [];
  let position = 0;
  for (const match of text.matchAll(INLINE)) {
    const [whole, code, bold, address] = match;
    parts.push(visible(text.slice(position, match.index)));
    position = match.index + whole.length;
    if (code) parts.push(h("code", visible(code)));
    else if (bold) parts.push(h("strong", visible(bold)));
    else parts.push(link(address));
  }
  return [parts, visible(text.slice(position))];
}

/** The punctuation of the sentence around an address is left out of the link. */
function link(text) {
  const endings = text.includes("(") ? LINK_ENDINGS : `${LINK_ENDINGS})`;
  let end = text.length;
  while (endings.includes(text[end - 1])) end -= 1;
  const href = text.slice(0, end);
  const anchor = h("a", { href, target: "_blank", rel: "noopener noreferrer" }, visible(href));
  return [anchor, text.slice(end)];
}

function visible(text) {
  return text.replace(REORDERING, (mark) => `⟨U+${mark.charCodeAt(0).toString(16).toUpperCase()}⟩`);
}

/** Code, or any text that is there to be copied. `wrapped` breaks long lines. */
export function codeBlock(code, { label = "", wrapped = false } = {}) {
  return h(
    "div.code",
    { class: wrapped && "wrapped" },
    h("div.code-head", h("span.prose", label || "code"), copyButton(code)),
    h("pre", { tabindex: 0 }, h("code", visible(code))),
  );
}

export function copyButton(text, label = "Copy") {
  const button = h("button.button.quiet.small", { type: "button", "aria-live": "polite" });
  const reset = () => fill(button, icon("copy"), label);
  button.addEventListener("click", async () => {
    if (await copy(text)) fill(button, icon("check"), "Copied");
    else fill(button, icon("warning"), "Not copied");
    setTimeout(reset, 2_000);
  });
  return reset();
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page that is served without TLS has no navigator.clipboard.
    const supply = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", supply, { once: true });
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", supply);
    return copied;
  }
}

export function fileSize(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  if (bytes < 1024 ** 2) return `${Math.round(bytes / 1024)} KiB`;
  return `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}

/** A link that downloads one of a message's files. */
export function fileLink({ file_id: fileId, name, bytes }) {
  return h(
    "a.button.small.file",
    { href: apiUrl(path`/v1/files/${fileId}`), download: name },
    icon("file"),
    h("span.truncate", name),
    h("span.muted", fileSize(bytes)),
  );
}
