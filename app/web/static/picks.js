// The recommendations, which follow every rating and filter.
import { call, latestOnly } from "./api.js";
import { byId, html, percent, tell } from "./dom.js";
import { chanceOf, filmRow, showRows, starsFor } from "./films.js";
import { inlineHistory, onRatingsChange } from "./ratings.js";
import { visitor } from "./viewer.js";

const PAGE = 10;
const MOST = 100;
const [list, status, title, filters, more, back, topPick] = [
  "picks", "picks-status", "picks-title", "filters", "picks-more", "back", "top-pick",
].map(byId);

export let viewer = visitor;
let limit = PAGE;

function noteFor({ members, because }) {
  if (members) {
    return members.map((one) => `${one.user_id ?? "You"}: ${percent(one.probability)}`).join(" · ");
  }
  const helped = because.filter((reason) => reason.effect > 0);
  const main = helped.filter((reason) => reason.effect > helped[0].effect / 2).slice(0, 2);
  const named = main.map((one) => `${viewer.titleOf(one.movie_id) ?? one.title}\u00a0${one.rating}★`);
  return named.length ? `Because ${viewer.who} rated ${named.join(" and ")}` : "";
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
  tell(status, items.length ? viewer.summary() : "No film fits these filters. Try wider ones.");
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
