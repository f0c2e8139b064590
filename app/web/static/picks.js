// The recommendations, which follow every rating and filter.
import { call, latestOnly } from "./api.js";
import { byId, html, percent, tell } from "./dom.js";
import { chanceOf, filmRow, showRows, starsFor } from "./films.js";
import { inlineHistory, onRatingsChange } from "./ratings.js";
import { visitor } from "./viewer.js";

const PAGE = 10;
const MOST = 100;
const REASONS = { trending: "Trending now", popular: "Popular here", watchlist: "On the watchlist" };
const [list, status, title, filters, more, back, topPick] = [
  "picks", "picks-status", "picks-title", "filters", "picks-more", "back", "top-pick",
].map(byId);

export let viewer = visitor;
export let predictsLikes = true; // Not so a model of plays alone, whose picks have no probability.
let limit = PAGE;

function noteFor({ members, probability, picked_because: reason }) {
  if (members) {
    return probability != null && members.map((one) => `${one.user_id ?? "You"}: ${percent(one.probability)}`).join(" · ");
  }
  if (reason.kind !== "movie") return REASONS[reason.kind];
  const rated = viewer.rated(reason.movie_id);
  return rated ? `Because ${viewer.who} rated ${rated.title}\u00a0${rated.rating}★` : `Because of ${reason.title}`;
}

function load() {
  list.setAttribute("aria-busy", true);
  const { genre, year_from, year_to } = Object.fromEntries(new FormData(filters));
  const year = (text) => (/^\d{4}$/.test(text) ? Number(text) : null); // Not while it is half typed.
  return call("recommendations", {
    ...viewer.request(),
    genre: genre ? [genre] : [],
    year_from: year(year_from),
    year_to: year(year_to),
    explain: !viewer.isGroup,
    limit,
  });
}

function show({ items }) {
  const row = (item) =>
    filmRow(item, {
      before: chanceOf(item.probability),
      note: noteFor(item),
      after: viewer === visitor && starsFor(item),
    });
  showRows(list, items.map(row), title);
  if (items.length) predictsLikes = items[0].probability != null;
  const summary = [viewer.summary(), predictsLikes && viewer.figure].filter(Boolean).join(" ");
  tell(status, items.length ? summary : "No film fits these filters. Try wider ones.");
  more.hidden = items.length < limit || limit >= MOST;
  topPick.hidden = !items.length || !inlineHistory().length;
  topPick.replaceChildren("See your picks: ", html("strong", {}, items[0]?.display_title));
}

function fail(error) {
  showRows(list, [], title);
  tell(status, error);
  status.append(" ", html("button", { class: "quiet", onclick: () => refresh() }, "Try again"));
  more.hidden = topPick.hidden = true;
}

const refresh = latestOnly(load, show, fail);

export function showPicksFor(chosen) {
  [viewer, limit] = [chosen, PAGE];
  title.textContent = viewer.heading;
  back.hidden = viewer === visitor;
  title.focus();
  return refresh();
}

export async function startPicks() {
  const genres = (await call("genres")).items;
  filters.genre.append(...genres.map((genre) => html("option", { value: genre }, genre)));
  filters.addEventListener("input", () => refresh((limit = PAGE)));
  more.addEventListener("click", () => refresh((limit += PAGE)));
  back.addEventListener("click", () => showPicksFor(visitor));
  onRatingsChange(refresh);
  await refresh();
}
