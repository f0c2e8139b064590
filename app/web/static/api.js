// Calls to the service. Addresses are relative, so the pages work under any path prefix.
import { html, tell } from "./dom.js";

const KEY = "matinee.key";
const PATIENCE_MS = 15_000;
const UPLOAD_PATIENCE_MS = 180_000;
const POLL_MS = 1000;
const WRONG_KEY = "That key is not right.";
const FOR_PROGRAMMERS = /`|\s--\w/;

/** `matinee serve` prints a link with the key in its fragment, which browsers never send. */
function takeLinkedKey() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key) {
    sessionStorage.setItem(KEY, key);
    history.replaceState(null, "", location.pathname + location.search);
  }
  return key;
}

takeLinkedKey();
addEventListener("hashchange", () => takeLinkedKey() && location.reload());

const forVisitors = (detail) => detail.split(/(?<=\.) /).filter((sentence) => !FOR_PROGRAMMERS.test(sentence)).join(" ");

function inPlainWords(status, detail) {
  if (status === 401) return "That needs the right API key.";
  if (status >= 500) return "Matinee cannot answer just now.";
  if (typeof detail !== "string") return "Matinee cannot use that. Check what you entered.";
  return forVisitors(detail) || "Matinee cannot use that.";
}

/** GET, or POST when there is a body: a file, or anything else as JSON. */
export async function call(path, body, { method = body ? "POST" : "GET", key = sessionStorage.getItem(KEY) } = {}) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const signal = AbortSignal.timeout(body instanceof File ? UPLOAD_PATIENCE_MS : PATIENCE_MS);
  if (body && !(body instanceof File)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let response;
  try {
    response = await fetch(path, { method, headers, body, signal });
    if (response.ok) return response.status === 204 ? null : await response.json();
  } catch {
    throw new Error(signal.aborted ? "The server is taking too long." : "The server cannot be reached.");
  }
  const { detail } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(inPlainWords(response.status, detail)), { status: response.status, detail });
}

/** A query string, with a list as a repeated name, and without what is empty. */
export const query = (options) =>
  new URLSearchParams(
    Object.entries(options).flatMap(([name, values]) => [values].flat().filter(Boolean).map((value) => [name, value])),
  );

/** Wrap a loader so that only its latest call is shown: answers can arrive out of order. */
export function latestOnly(load, show, fail) {
  let calls = 0;
  return async (...options) => {
    const turn = ++calls;
    try {
      const answer = await load(...options);
      if (turn === calls) show(answer);
    } catch (error) {
      if (turn === calls) fail(error);
    }
  };
}

export const holdsKey = () => sessionStorage.getItem(KEY) != null;

async function isRight(key) {
  if (!/^[ -~]+$/.test(key)) return false; // No header could carry it.
  const home = await call("home", null, { key }).catch((error) => error.status === 401 || Promise.reject(error));
  return home.has_key === true;
}

/** Forget a wrong key that a link brought, and return an Error that says so. */
export async function dropWrongKey() {
  const key = sessionStorage.getItem(KEY);
  if (!key || (await isRight(key))) return null;
  sessionStorage.removeItem(KEY);
  return new Error(WRONG_KEY);
}

export function keyForm(onAccepted) {
  const input = html("input", { type: "password", autocomplete: "off", required: "", placeholder: "From whoever runs this site" });
  input.value = sessionStorage.getItem(KEY) ?? "";
  const status = html("p", { class: "note", role: "status" });
  async function onsubmit(event) {
    event.preventDefault();
    const key = input.value.trim();
    try {
      if (!(await isRight(key))) throw new Error(WRONG_KEY);
      sessionStorage.setItem(KEY, key);
      tell(status, "The key is right. It is kept until this tab closes.");
      onAccepted();
    } catch (error) {
      tell(status, error);
    }
  }
  const label = html("label", {}, "API key", input);
  return html("div", {}, html("form", { class: "fields key-form", onsubmit }, label, html("button", {}, "Use key")), status);
}

/** Tell the stage of a start or a first training, and carry on when that is over. */
function waitingView(error, retry) {
  const line = html("p", { class: "banner", role: "status" }, error.message);
  let hasWaited = false;
  async function poll() {
    const { detail, message } = await call("ready").catch((failure) => failure);
    // Where something else is the matter, trying again at once would only flicker.
    if (!message) return setTimeout(retry, hasWaited ? 0 : 10 * POLL_MS);
    hasWaited = true;
    line.textContent = (detail && forVisitors(detail)) || message;
    setTimeout(poll, POLL_MS);
  }
  poll();
  return [line, html("progress", { "aria-label": "Waiting for Matinee" })];
}

/** What to show in place of a page that could not load. */
export function failureView(error, retry) {
  if (error.status === 401) {
    const tried = sessionStorage.getItem(KEY) ? WRONG_KEY : "This Matinee is private.";
    return [html("p", { class: "banner", role: "alert" }, `${tried} Enter its API key.`), keyForm(retry)];
  }
  if (error.status === 503) return waitingView(error, retry);
  const again = html("button", { class: "quiet", onclick: retry }, "Try again");
  return [html("p", { class: "banner", role: "alert" }, error.message), again];
}
