// Films to rate: well-known ones, or those that match the search.
import { call, latestOnly } from "./api.js";
import { byId, counted, tell } from "./dom.js";
import { filmRow, showRows } from "./films.js";
import { ratingOf } from "./ratings.js";

const PAGE = 8;
const TYPING_PAUSE_MS = 120;

export async function startBrowsing() {
  const [search, list, status, more] = ["search", "browse", "browse-status", "browse-more"].map(byId);
  const wellKnown = (await call("movies/starters?limit=200")).items;
  const starters = wellKnown.filter((movie) => !ratingOf(movie.movie_id));
  let offset = 0;
  let pause;

  async function load() {
    const q = search.value.trim();
    if (!q) return { items: starters.slice(offset, offset + PAGE), total: starters.length };
    list.setAttribute("aria-busy", true);
    return { q, ...(await call(`movies?${new URLSearchParams({ q, offset, limit: PAGE })}`)) };
  }

  function show({ q, items, total }) {
    showRows(list, items.map((movie) => filmRow(movie)));
    const found = total ? `${counted(total, "film")} found.` : `No title matches “${q}”.`;
    tell(status, q ? found : "Or start with these. Dislikes help too.");
    more.hidden = total <= PAGE;
    more.onclick = () => refresh((offset = offset + PAGE < total ? offset + PAGE : 0));
  }

  const refresh = latestOnly(load, show, (error) => tell(status, error));
  search.addEventListener("input", () => {
    offset = 0;
    clearTimeout(pause);
    pause = setTimeout(refresh, TYPING_PAUSE_MS);
  });
  await refresh();
}
