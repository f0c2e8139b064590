// Calls to the service. Addresses are relative, so the pages work under any path prefix.
import { html } from "./dom.js";

const KEY = "matinee.key";

// `matinee serve` prints a link with the key in its fragment, which browsers never send.
const linkedKey = new URLSearchParams(location.hash.slice(1)).get("key");
if (linkedKey) {
  sessionStorage.setItem(KEY, linkedKey);
  history.replaceState(null, "", location.pathname);
}

/** GET, or POST when there is a body: a file, or anything else as JSON. */
export async function call(path, body) {
  const key = sessionStorage.getItem(KEY);
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  if (body && !(body instanceof File)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body }).catch(() => {
    throw new Error("The server cannot be reached. Check that it is running, then try again.");
  });
  const answer = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  if (response.ok) return answer;
  const [problem] = Array.isArray(answer.detail) ? answer.detail : [];
  const message = problem ? `${problem.loc.at(-1)}: ${problem.msg}` : answer.detail;
  const forPeople = response.status === 401 ? "That needs the right API key." : message;
  throw Object.assign(new Error(forPeople), { status: response.status });
}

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

export function keyForm(onChange) {
  const input = html("input", {
    type: "password",
    autocomplete: "off",
    pattern: "\\s*[!-~]*\\s*",
    placeholder: "“matinee key” prints it",
  });
  input.value = sessionStorage.getItem(KEY) ?? "";
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem(KEY, input.value.trim());
    onChange();
  };
  const label = html("label", {}, "API key", input);
  return html("form", { class: "fields key-form", onsubmit }, label, html("button", {}, "Use key"));
}

/** What to show in place of a page that could not load. */
export function failureView(error, retry) {
  if (error.status === 401) {
    const tried = sessionStorage.getItem(KEY) ? "That key is not right." : "This Matinee is private.";
    return [html("p", { class: "banner", role: "alert" }, `${tried} Enter its API key.`), keyForm(retry)];
  }
  const again = html("button", { class: "quiet", onclick: retry }, "Try again");
  return [html("p", { class: "banner", role: "alert" }, error.message), again];
}
