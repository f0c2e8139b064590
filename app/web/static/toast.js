// A line at the foot of the screen that says what just happened.
import { byId, html } from "./dom.js";

const SHOWN_MS = 12_000;
let timer;

export function clearToast() {
  clearTimeout(timer);
  for (const box of document.querySelectorAll(".toast")) box.replaceChildren();
}

/** An Error stays until it is dismissed. */
export function toast(message, onUndo) {
  clearToast();
  const failed = message instanceof Error;
  const button = failed ? html("button", { onclick: clearToast }, "OK") : onUndo && html("button", { onclick: onUndo }, "Undo");
  const box = byId(byId("movie").open ? "movie-toast" : "toast"); // Nothing behind an open film can be clicked.
  box.append(html("span", {}, failed ? message.message : message), button || "");
  if (!failed) timer = setTimeout(clearToast, SHOWN_MS);
}
