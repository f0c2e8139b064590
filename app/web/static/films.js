// Lists of films: their rows, and the keyboard's place in them.
import { openFilm } from "./address.js";
import { controlsFor } from "./controls.js";
import { html, percent, tell } from "./dom.js";

export const chanceText = (probability) => percent(Math.min(Math.max(probability, 0.01), 0.99)); // Rounding must not promise certainty.

export const chanceOf = (probability, whose) =>
  probability != null &&
  html(
    "div",
    { class: "chance" },
    chanceText(probability),
    html("span", { class: "unseen" }, " chance of a like "),
    html("span", { class: "bar", "--share": percent(probability) }),
    whose && html("small", {}, whose),
  );

export const factsOf = ({ year, runtime, genres = [] }) =>
  [year, runtime && `${runtime} min`, genres.join(", ")].filter(Boolean).join(" · ");

export function filmRow(movie, { before, note, after } = {}) {
  const about = html(
    "div",
    { class: "about" },
    html("button", { class: "title", type: "button", name: "title", onclick: () => openFilm(movie.movie_id) }, movie.display_title),
    html("p", {}, factsOf(movie)),
    note && html("p", { class: "because" }, note),
  );
  return html("li", { class: "film", "data-movie": movie.movie_id }, before, about, controlsFor(movie), after);
}

/** Return a function that puts the focus back: on the same film, or else on the one now in its place. */
export function rememberFocus() {
  const { name } = document.activeElement;
  const row = document.activeElement.closest(".film");
  if (!row) return () => {};
  const list = row.parentElement;
  const place = [...list.children].indexOf(row);
  return () => {
    const rows = [...list.children];
    const next = rows.find((one) => one.dataset.movie === row.dataset.movie) ?? rows[place] ?? rows.at(-1);
    const target = next?.querySelector(`[name="${name}"]`) ?? list.closest("section")?.querySelector("h2");
    target?.focus({ preventScroll: true });
  };
}

export function showRows(list, rows) {
  const refocus = list.contains(document.activeElement) && rememberFocus();
  list.replaceChildren(...rows);
  list.setAttribute("aria-busy", false);
  if (refocus) refocus();
}

/** Lengthen a list with `extend`, and move the focus to the first new row. */
export async function showMore(list, extend) {
  const count = list.children.length;
  await extend();
  (list.children[count] ?? list.lastElementChild)?.querySelector(".title").focus();
}

export function tellFailure(line, error, retry) {
  tell(line, error);
  line.append(" ", html("button", { class: "quiet", type: "button", onclick: () => retry() }, "Try again"));
}
