// The files of a draft. Each is uploaded as soon as it is picked, so that the draft can keep its id.

import { apiUrl, get, path, post, request } from "../api.js";
import { h, icon, syncList } from "../dom.js";
import { fileSize } from "../text.js";

// nginx refuses a request of over 1 MiB, unless it is told otherwise.
const PART_BYTES = 512 * 1024;
const UPLOAD_MS = 10 * 60_000;

/** `draft.files` holds the uploaded ones, and `save` is called when it changes. */
export function attachments(draft, save) {
  const element = h("ul.plain.row.attachments", { "aria-label": "Attached files" });
  const unfinished = new Set();
  let lastKey = 0;

  function draw() {
    const stored = draft.files.map((file) => ({
      ...file,
      key: file.file_id,
      note: fileSize(file.bytes),
    }));
    const others = [...unfinished].map(({ key, file, note, failed }) => ({
      key,
      name: file.name,
      note,
      failed,
    }));
    syncList(element, [...stored, ...others], (row) => row.key, drawRow);
    element.hidden = !element.children.length;
  }

  function drawRow({ key, name, note, failed }) {
    const small = (label, onclick, content) =>
      h("button.button.quiet.small", { type: "button", "aria-label": label, onclick }, content);
    return h(
      "li.attachment",
      { class: failed && "failed" },
      icon(failed ? "warning" : "file"),
      h("span.truncate", name),
      h("span.note", { role: failed && "alert" }, note),
      failed && small(`Upload ${name} again`, () => run(uploadWith(key)), "Retry"),
      small(`Remove ${name}`, () => remove(key), icon("close")),
    );
  }

  function uploadWith(key) {
    return [...unfinished].find((upload) => upload.key === key);
  }

  function remove(key) {
    uploadWith(key)?.cancel.abort();
    unfinished.delete(uploadWith(key));
    draft.files = draft.files.filter((file) => file.file_id !== key);
    save();
    element.closest("form").elements.body.focus();
    draw();
  }

  function run(upload) {
    const show = (note, failed = false) => {
      Object.assign(upload, { note, failed });
      draw();
    };
    show("uploading…");
    upload.ended = store(upload.file, upload.cancel.signal, show).then(
      (stored) => {
        if (!unfinished.delete(upload)) return;
        if (draft.files.every((file) => file.file_id !== stored.file_id)) draft.files.push(stored);
        save();
        draw();
      },
      (error) => show(error.message, true),
    );
  }

  function add(files) {
    for (const file of files) {
      lastKey += 1;
      const upload = { key: lastKey, file, cancel: new AbortController() };
      unfinished.add(upload);
      run(upload);
    }
  }

  /** Wait for the uploads under way. It throws if any has failed. */
  async function finish() {
    await Promise.all([...unfinished].map((upload) => upload.ended));
    const [left] = unfinished;
    if (left) throw new Error(`${left.file.name} is not uploaded. Retry it, or remove it.`);
  }

  draw();
  return { element, add, draw, finish };
}

async function store(file, signal, show) {
  const { name, size: bytes } = file;
  const { file_bytes: limit } = await get("/v1/files");
  // The relay would refuse it too, but a browser shows no answer until it has sent the whole file.
  if (bytes > limit) throw new Error(`Too large: the limit is ${fileSize(limit)}.`);
  const send = (method, url, body) => request(method, url, { body, signal, timeoutMs: UPLOAD_MS });
  // An upload in parts needs the file's hash, and a page without TLS has no crypto.subtle.
  if (bytes <= PART_BYTES || !crypto.subtle)
    return send("POST", apiUrl("/v1/files", { name, bytes }), file);

  let verdict = await post("/v1/uploads", {
    name,
    bytes,
    sha256: await sha256(file),
    in_parts: true,
  });
  const route = path`/v1/uploads/${verdict.upload_id}`;
  for (let start = 0; !verdict.stored; start += PART_BYTES) {
    show(`${Math.floor((100 * start) / bytes)}%`);
    const part = file.slice(start, start + PART_BYTES);
    verdict = await send("PUT", apiUrl(route, { start, bytes: part.size }), part);
  }
  return verdict.stored;
}

async function sha256(file) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  return [...digest].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
