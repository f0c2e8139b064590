// Films to rate: well-known ones, or those that match the search.
import { address, go, onAddressChange } from "./address.js";
import { call, latestOnly, query } from "./api.js";
import { catalogueEnd } from "./catalogue.js";
import { byId, counted, tell } from "./dom.js";
import { filmRow, showRows, tellFailure } from "./films.js";
import { me } from "./me.js";
import { onViewerChange } from "./viewer.js";

const PAGE = 6;
const TYPING_PAUSE_MS = 120;
const [search, list, status, more] = ["search", "browse", "browse-status", "browse-more"].map(byId);
let wellKnown;
let starters; // Fixed while they are being rated, so that no row moves.
let offset = 0;

async function load() {
  const q = address().q?.trim();
  if (!q) return { items: starters.slice(offset, offset + PAGE), total: starters.length };
  list.setAttribute("aria-busy", true);
  return { q, ...(await call(`movies?${query({ q, offset, limit: PAGE })}`)) };
}

function show({ q, items, total }) {
  showRows(list, items.map((movie) => filmRow(movie)));
  const found = total ? `${counted(total, "film")} found.` : `No title matches “${q}”.`;
  // Search gives the nearest titles too, so finding some does not mean that the film is here.
  tell(status, q ? `${found} ${catalogueEnd()}` : "Or start with these. Dislikes help too.");
  more.hidden = total <= PAGE;
  more.onclick = () => refresh((offset = offset + PAGE < total ? offset + PAGE : 0));
}

function fail(error) {
  showRows(list, []);
  tellFailure(status, error, refresh);
  more.hidden = true;
}

const refresh = latestOnly(load, show, fail);

export function browseAfresh() {
  starters = wellKnown.filter((movie) => !me.about(movie.movie_id).length);
  offset = 0;
  return refresh();
}

function followAddress() {
  search.value = address().q ?? "";
  return browseAfresh();
}

export async function startBrowsing() {
  wellKnown = (await call("movies/starters?limit=200")).items;
  let pause;
  search.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(() => go({ q: search.value }, { replace: true, state: history.state }), TYPING_PAUSE_MS);
  });
  search.addEventListener("keydown", (event) => event.key === "Enter" && refresh());
  onAddressChange(["q"], followAddress);
  onViewerChange(browseAfresh);
  await followAddress();
}
