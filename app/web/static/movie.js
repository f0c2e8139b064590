// The film that the address names, opened: its details, its prediction, and similar films.
import { address, closeFilm, onAddressChange } from "./address.js";
import { call, latestOnly } from "./api.js";
import { controlsFor } from "./controls.js";
import { byId, html } from "./dom.js";
import { factsOf, filmRow, rememberFocus, tellFailure } from "./films.js";
import { onMyChange } from "./me.js";
import { predictionView } from "./prediction.js";
import { onViewerChange } from "./viewer.js";

const CAST_SHOWN = 6;
const [dialog, title, body] = ["movie", "movie-title", "movie-body"].map(byId);
const prediction = html("div", { "aria-live": "polite" });
let predictsLikes; // Not so a model of plays alone.
let refocus;

const loading = () => html("p", { class: "note" }, "Loading…");

function showFailure(box, error, retry) {
  const line = html("p", { class: "note", role: "alert" });
  tellFailure(line, error, retry);
  box.replaceChildren(line);
}

function detailsOf({ directors, cast, overview, imdb_id }) {
  const link = { href: `https://www.imdb.com/title/${imdb_id}/`, target: "_blank", rel: "noreferrer" };
  const lines = [
    directors.length && `Directed by ${directors.join(", ")}`,
    cast.length && `With ${cast.slice(0, CAST_SHOWN).join(", ")}`,
    overview,
    imdb_id && html("a", link, "See it on IMDb"),
  ];
  return lines.filter(Boolean).map((line) => html("p", { class: "details" }, line));
}

const predict = latestOnly(
  () => (predictsLikes && address().film ? predictionView(address().film) : []),
  (parts) => prediction.replaceChildren(...parts),
  (error) => showFailure(prediction, error, predict),
);

function show([movie, similar]) {
  title.textContent = movie.display_title;
  body.replaceChildren(
    html("p", { class: "note" }, factsOf(movie)),
    ...detailsOf(movie),
    controlsFor(movie),
    prediction,
    html("h3", {}, "Films like it"),
    html("ul", { class: "films" }, similar.items.map((item) => filmRow(item))),
  );
  prediction.replaceChildren(loading());
  predict();
}

const load = latestOnly(
  async (path) => [await call(path), await call(`${path}/similar?limit=5`)],
  show,
  (error) => showFailure(body, error, followAddress),
);

function followAddress() {
  const { film } = address();
  if (!film) {
    dialog.close();
    return refocus();
  }
  title.textContent = "Film";
  body.replaceChildren(loading());
  if (!dialog.open) {
    refocus = rememberFocus();
    dialog.showModal();
  }
  title.focus();
  load(`movies/${encodeURIComponent(film)}`);
}

export function startMovieDialog(report) {
  predictsLikes = Object.keys(report.models).length > 0;
  byId("close").addEventListener("click", () => dialog.close());
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => !dialog.open && address().film && closeFilm());
  onAddressChange(["film"], followAddress);
  onMyChange(predict);
  onViewerChange(predict);
  if (address().film) followAddress();
}
