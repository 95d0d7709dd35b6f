// Calls the relay's API as the signed-in member. The token is in a cookie that no script can read.

/** The app's top, whatever path prefix it is served under. This file is in static/HASH/js. */
export const root = new URL("../../../", import.meta.url);

/** Who is signed in, as GET /v1/me said when the page was made. It is null when signed out. */
export const me = JSON.parse(document.body.dataset.me ?? "null");

/** Fires "signed-out" when the relay no longer knows this browser. */
export const access = new EventTarget();

// Another site cannot send this header without the relay's consent, which it never gives.
export const SAME_SITE = { "X-Brigade-Web": "1" };

const TIMEOUT_MS = 20_000;

/** A refusal, with one of the API's codes. A relay that did not answer gives "unavailable". */
export class ApiError extends Error {
  constructor(code, message, retryAfter = null) {
    super(message);
    this.code = code;
    this.retryAfter = retryAfter;
  }
}

/** The address of a screen, as in pageUrl("board", { task: id }). */
export function pageUrl(path, query = {}) {
  const url = new URL(path, root);
  for (const [name, value] of Object.entries(query)) {
    if (value !== null && value !== undefined) url.searchParams.set(name, value);
  }
  return url.href;
}

/** The address that starts a message to someone, such as "@bob", "repo:shop" or a session's id. */
export function writeUrl(to) {
  return pageUrl(`conversations#${new URLSearchParams({ to })}`);
}

/** The address of the conversation that holds a message. */
export function threadUrl(messageId) {
  return pageUrl(`conversations#${new URLSearchParams({ thread: messageId })}`);
}

export function apiUrl(path, query) {
  return pageUrl(`api${path}`, query);
}

/** A template tag that escapes each value, as in path`/v1/members/${name}`. */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export const get = (route, query) => request("GET", apiUrl(route, query));
export const del = (route, query) => request("DELETE", apiUrl(route, query));
export const post = (route, body = {}) => request("POST", apiUrl(route), { body });
export const put = (route, body = {}) => request("PUT", apiUrl(route), { body });

/** Send JSON, or a Blob as it is, and return the reply's JSON. Every failure is an ApiError. */
export async function request(method, url, { body, signal, timeoutMs = TIMEOUT_MS } = {}) {
  const isBlob = body instanceof Blob;
  const headers = { ...SAME_SITE };
  if (body) headers["Content-Type"] = isBlob ? "application/octet-stream" : "application/json";
  const signals = [AbortSignal.timeout(timeoutMs), signal].filter(Boolean);
  let response;
  try {
    response = await fetch(url, {
      method,
      headers,
      body: isBlob ? body : JSON.stringify(body),
      signal: AbortSignal.any(signals),
      cache: "no-store",
    });
    if (response.ok) return response.status === 204 ? {} : await response.json();
  } catch {
    throw new ApiError("unavailable", "The relay cannot be reached.");
  }
  throw await refusal(response);
}

/** The error that a failed response stands for. A proxy's own error page is not JSON. */
export async function refusal(response) {
  const reply = await response.json().catch(() => null);
  if (reply?.error?.code) return reported(reply.error);
  if (response.status === 413) {
    return new ApiError("too_large", "A proxy in front of the relay refused it as too large.");
  }
  return new ApiError("unavailable", `The relay cannot be reached (HTTP ${response.status}).`);
}

/** The ApiError for an `error` object from the relay. */
export function reported({ code, message, retry_after: retryAfter }) {
  if (code === "unauthenticated") access.dispatchEvent(new Event("signed-out"));
  return new ApiError(code, message, retryAfter);
}

/** A new idempotency key. Keep it for a retry, and the relay will act only once. */
export function newKey() {
  // crypto.randomUUID is missing on a page that is served without TLS.
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
