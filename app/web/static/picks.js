// The recommendations, which follow every rating, mark and filter.
import { go } from "./address.js";
import { call, latestOnly, query } from "./api.js";
import { byId, html, tell } from "./dom.js";
import { chanceOf, chanceText, filmRow, showMore, showRows, tellFailure } from "./films.js";
import { chosenFilters, chosenList, startFilters } from "./filters.js";
import { me, onMyChange } from "./me.js";
import { nameOf, onViewerChange, viewer } from "./viewer.js";

const PAGE = 10;
const MOST = 100;
const LONGEST_ANSWER = 1000;
const REASONS = { trending: "Trending now", popular: "Popular here", watchlist: "On the watchlist" };
const [list, status, title, more, back, topPick] = ["picks", "picks-status", "picks-title", "picks-more", "back", "top-pick"].map(byId);

let limit = PAGE;

function noteFor({ members, probability, picked_because: reason }) {
  if (members) {
    const chances = () => members.map((one) => `${one.user_id ?? "You"}: ${chanceText(one.probability)}`);
    return probability != null && chances().join(" · ");
  }
  if (reason?.kind !== "movie") return REASONS[reason?.kind];
  const [history] = viewer.members;
  const rated = history.get(reason.movie_id, "rating");
  if (rated) return `Because ${nameOf(history)} rated ${rated.movie.display_title}\u00a0${rated.rating}★`;
  return `Because of ${history.about(reason.movie_id)[0]?.movie.display_title ?? reason.title}`;
}

/** The trend is the same for everyone, so what these viewers have seen is taken out here. */
async function trending() {
  const { members } = viewer;
  const enough = members.reduce((sum, member) => sum + member.entries.length, limit);
  const { items } = await call(`trending?${query({ ...chosenFilters(), limit: Math.min(enough, LONGEST_ANSWER) })}`);
  return { items: items.filter(({ movie_id }) => !members.some((member) => member.rulesOut(movie_id))).slice(0, limit) };
}

function load() {
  list.setAttribute("aria-busy", true);
  title.textContent = chosenList() === "trending" ? "Trending" : viewer.heading;
  back.hidden = viewer.isMe;
  if (chosenList() === "trending") return trending();
  const watchlist = chosenList() === "watchlist";
  return call("recommendations", { ...viewer.request(), ...chosenFilters(), watchlist, explain: !viewer.isGroup, limit });
}

function summaryOf(items) {
  if (!items.length) {
    const advice = "Nothing on the watchlist fits. “Want to see” puts a film on it.";
    return chosenList() === "watchlist" ? advice : "No film fits these filters. Try wider ones.";
  }
  if (chosenList() === "trending") return "What was watched and liked here most lately, less what is already seen.";
  return [viewer.summary(), items[0].probability != null && viewer.figure].filter(Boolean).join(" ");
}

function show({ items }) {
  showRows(list, items.map((item) => filmRow(item, { before: chanceOf(item.probability, viewer.caption), note: noteFor(item) })));
  tell(status, summaryOf(items));
  more.hidden = items.length < limit || limit >= MOST;
  topPick.hidden = !items.length || !me.entries.length;
  topPick.replaceChildren(`${title.textContent}: `, html("strong", {}, items[0]?.display_title));
}

function fail(error) {
  showRows(list, []);
  tellFailure(status, error, refresh);
  more.hidden = topPick.hidden = true;
}

const refresh = latestOnly(load, show, fail);
const restart = () => refresh((limit = PAGE));

export async function startPicks() {
  await startFilters(restart);
  more.addEventListener("click", () => showMore(list, () => refresh((limit += PAGE))));
  back.addEventListener("click", () => {
    go({ user: null, group: null, with: null });
    title.focus();
  });
  topPick.addEventListener("click", () => {
    title.focus();
    title.scrollIntoView();
  });
  onMyChange(refresh);
  onViewerChange(restart);
  await refresh();
}
