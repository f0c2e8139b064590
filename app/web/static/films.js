// The parts of a film's row: its title, its chance of a like, and the stars that rate it.
import { counted, html, percent, svg } from "./dom.js";
import { onRatingsChange, rate, ratingOf, removeRatings } from "./ratings.js";

const STAR = "M12 2.8l2.8 6 6.5.8-4.8 4.5 1.3 6.5-5.8-3.2-5.8 3.2 1.3-6.5-4.8-4.5 6.5-.8z";
const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1 };

function paint(group) {
  const rating = ratingOf(group.dataset.movie)?.rating ?? 0;
  [...group.children].forEach((button, index) => {
    const stars = index + 1;
    button.className = rating >= stars ? "full" : rating > index ? "half" : "";
    button.setAttribute("aria-pressed", Math.ceil(rating) === stars);
    button.tabIndex = stars === (Math.ceil(rating) || 1) ? 0 : -1;
  });
}

onRatingsChange(() => document.querySelectorAll(".stars").forEach(paint));

/** One tab stop: arrows move, Enter rates, and the same star again takes the rating back. */
export function starsFor(movie) {
  const choose = (stars) =>
    ratingOf(movie.movie_id)?.rating === stars ? removeRatings([movie.movie_id]) : rate(movie, stars);
  const buttons = [1, 2, 3, 4, 5].map((stars) =>
    html(
      "button",
      { type: "button", "aria-label": counted(stars, "star"), onclick: () => choose(stars) },
      svg("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: STAR })),
    ),
  );
  const onkeydown = (event) => buttons[buttons.indexOf(event.target) + ARROW_STEPS[event.key]]?.focus();
  const label = `Rate ${movie.display_title}`;
  const attributes = { class: "stars", role: "group", "aria-label": label, "data-movie": movie.movie_id };
  const group = html("div", { ...attributes, onkeydown }, buttons);
  paint(group);
  return group;
}

export const chanceOf = (probability) =>
  probability != null &&
  html(
    "div",
    { class: "chance" },
    percent(Math.min(Math.max(probability, 0.01), 0.99)), // Rounding must not promise certainty.
    html("span", { class: "unseen" }, " chance of a like"),
    html("span", { class: "bar", "--share": percent(probability) }),
  );

export const factsOf = (movie) => [movie.year, movie.genres.slice(0, 3).join(", ")].filter(Boolean).join(" · ");

export function filmRow(movie, { before, note, after = starsFor(movie) } = {}) {
  const onclick = () => document.dispatchEvent(new CustomEvent("open-movie", { detail: movie }));
  const about = html(
    "div",
    { class: "about" },
    html("button", { class: "title", type: "button", onclick }, movie.display_title),
    html("p", {}, factsOf(movie)),
    note && html("p", { class: "because" }, note),
  );
  return html("li", { class: "film" }, before, about, after);
}

/** Replace a list's rows, keeping the keyboard's place in it. */
export function showRows(list, rows, whenEmpty) {
  const focused = document.activeElement;
  const place = [...list.children].findIndex((row) => row.contains(focused));
  list.replaceChildren(...rows);
  list.setAttribute("aria-busy", false);
  if (place >= 0) {
    const row = rows[Math.min(place, rows.length - 1)];
    (row?.querySelector(".title") ?? whenEmpty)?.focus({ preventScroll: true });
  }
}
