// What can be said of a film: stars, and the marks that need none.
import { counted, html, svg } from "./dom.js";
import { entryOf } from "./history.js";
import { change, me, onMyChange } from "./me.js";
import { onViewerChange, viewer } from "./viewer.js";

const STAR = "M12 2.8l2.8 6 6.5.8-4.8 4.5 1.3 6.5-5.8-3.2-5.8 3.2 1.3-6.5-4.8-4.5 6.5-.8z";
const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1 };
const MARKS = { watch: "Seen it", dismiss: "Not for me", watchlist: "Want to see" };
const OPPOSITES = { dismiss: "watchlist", watchlist: "dismiss" };

function paint(controls) {
  const movieId = controls.dataset.movie;
  const rating = me.get(movieId, "rating")?.rating ?? 0;
  controls.querySelectorAll(".stars button").forEach((button, index) => {
    const stars = index + 1;
    button.className = rating >= stars ? "full" : rating > index ? "half" : "";
    button.setAttribute("aria-pressed", Math.ceil(rating) === stars);
    button.tabIndex = stars === (Math.ceil(rating) || 1) ? 0 : -1;
  });
  for (const button of controls.querySelectorAll(".marks button")) {
    button.setAttribute("aria-pressed", Boolean(me.get(movieId, button.name)));
  }
  controls.querySelector(".whose").textContent = me.userId ? `As ${me.userId}` : viewer.isMe ? "" : "Your own";
}

const paintAll = () => document.querySelectorAll(".controls").forEach(paint);
onMyChange(paintAll);
onViewerChange(paintAll);

/** Saying the same again takes it back. */
const toggle = (movie, kind, rating) =>
  change((history) => {
    const [held, opposite] = [kind, OPPOSITES[kind]].map((one) => history.get(movie.movie_id, one));
    const words = MARKS[kind] ?? `${rating}★`;
    if (held && (kind !== "rating" || held.rating === rating)) {
      return { remove: [held], said: `Took “${words}” off ${movie.display_title}.` };
    }
    const entry = entryOf({ kind, rating, at: new Date().toISOString() }, movie);
    return { put: [entry], remove: opposite ? [opposite] : [], said: `${movie.display_title}: ${words}` };
  });

/** One tab stop: arrows move, and Enter rates. */
function starsFor(movie) {
  const buttons = [1, 2, 3, 4, 5].map((stars) =>
    html(
      "button",
      { type: "button", name: `star-${stars}`, "aria-label": counted(stars, "star"), onclick: () => toggle(movie, "rating", stars) },
      svg("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: STAR })),
    ),
  );
  const onkeydown = (event) => buttons[buttons.indexOf(event.target) + ARROW_STEPS[event.key]]?.focus();
  return html("div", { class: "stars", role: "group", "aria-label": `Rate ${movie.display_title}`, onkeydown }, buttons);
}

export function controlsFor(movie) {
  const marks = Object.entries(MARKS).map(([kind, label]) =>
    html("button", { type: "button", name: kind, onclick: () => toggle(movie, kind) }, label),
  );
  const controls = html(
    "div",
    { class: "controls", "data-movie": movie.movie_id },
    html("span", { class: "whose" }),
    starsFor(movie),
    html("div", { class: "marks", role: "group", "aria-label": `Mark ${movie.display_title}` }, marks),
  );
  paint(controls);
  return controls;
}
