// One film, opened: its prediction, the reasons, and similar films.
import { call, latestOnly } from "./api.js";
import { byId, html } from "./dom.js";
import { chanceOf, factsOf, filmRow, starsFor } from "./films.js";
import { predictsLikes, viewer } from "./picks.js";
import { onRatingsChange } from "./ratings.js";
import { visitor } from "./viewer.js";

const dialog = byId("movie");
const BASIS = {
  population: "This is for a typical viewer, until other films are rated.",
  new_movie: "The model has seen no rating of this film, and goes by its genres and year.",
};
const VERDICTS = { like: "liked", dislike: "disliked" };
let refresh;

const errorLine = (error) => html("p", { class: "note error", role: "alert" }, error.message);

function reasonRow(asked, { movie_id, title, rating, kind, effect }) {
  const points = `${effect > 0 ? "+" : "−"}${Math.abs(100 * effect).toFixed(1)} points`;
  return html(
    "li",
    {},
    [asked.rated(movie_id)?.title ?? title, rating ? `rated ${rating}★` : VERDICTS[kind]].filter(Boolean).join(", "),
    html("span", { class: effect > 0 ? "effect up" : "effect" }, points),
  );
}

function predictionView(asked, answer) {
  const words = [
    `The chance that ${asked.who} will like it.`,
    answer.expected_rating && `Expected rating: ${answer.expected_rating.toFixed(1)}★.`,
    BASIS[answer.basis],
    answer.rated && `The actual rating, ${answer.rated}★, is left out.`,
  ];
  const reasons = answer.because.map((reason) => reasonRow(asked, reason));
  return [
    html("div", { class: "verdict" }, chanceOf(answer.probability), html("p", {}, words.filter(Boolean).join(" "))),
    ...(reasons.length ? [html("h3", {}, "What moved it most"), html("ul", { class: "reasons" }, reasons)] : []),
  ];
}

function open(movie) {
  const asked = viewer.isGroup ? visitor : viewer;
  const prediction = html("div", { "aria-live": "polite" }, html("p", { class: "note" }, "Loading…"));
  const similar = html("ul", { class: "films" });
  const title = html("h2", { id: "movie-title", tabindex: -1 }, movie.display_title);
  const close = html("button", { class: "quiet", onclick: () => dialog.close() }, "Close");
  const parts = [
    html("div", { class: "heading" }, title, close),
    html("div", { class: "heading" }, html("p", { class: "note" }, factsOf(movie)), starsFor(movie)),
    predictsLikes && prediction,
    html("h3", {}, "Films like it"),
    similar,
  ];
  dialog.replaceChildren(html("div", {}, parts));
  if (!dialog.open) dialog.showModal();
  title.focus();

  refresh = latestOnly(
    () => call("predict", { ...asked.request(), movie_id: movie.movie_id, explain: true }),
    (answer) => prediction.replaceChildren(...predictionView(asked, answer)),
    (error) => prediction.replaceChildren(errorLine(error)),
  );
  if (predictsLikes) refresh();
  call(`movies/${encodeURIComponent(movie.movie_id)}/similar?limit=5`).then(
    ({ items }) => similar.append(...items.map((item) => filmRow(item))),
    (error) => similar.replaceWith(errorLine(error)),
  );
}

export function startMovieDialog() {
  document.addEventListener("open-movie", (event) => open(event.detail));
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  onRatingsChange(() => dialog.open && predictsLikes && refresh());
}
