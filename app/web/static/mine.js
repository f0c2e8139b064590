// The films that I have rated or marked.
import { byId, html, tell } from "./dom.js";
import { filmRow, showMore, showRows } from "./films.js";
import { countKinds, inWords } from "./history.js";
import { change, me, onMyChange } from "./me.js";
import { onViewerChange } from "./viewer.js";

const PAGE = 10;
const [list, title, status, clear, more] = ["mine", "mine-title", "mine-status", "clear", "mine-more"].map(byId);
let shown = PAGE;

function row(movie) {
  const { movie_id, display_title } = movie;
  const onclick = () => change((history) => ({ remove: history.about(movie_id), said: `Removed ${display_title}.` }));
  const after = html("button", { class: "quiet remove", name: "remove", "aria-label": `Remove ${display_title}`, onclick }, "×");
  return filmRow(movie, { after, note: (me.get(movie_id, "like") && "Liked") || (me.get(movie_id, "dislike") && "Disliked") });
}

function show() {
  const movies = me.movies();
  title.textContent = me.userId ? `${me.userId}'s films` : "Your films";
  showRows(list, movies.slice(0, shown).map(row));
  tell(status, movies.length ? `${inWords(countKinds(me.entries))}. Newest first.` : "None yet.");
  clear.hidden = !movies.length || Boolean(me.userId);
  more.hidden = movies.length <= shown;
}

export function startMine() {
  more.addEventListener("click", () => showMore(list, () => show((shown += 5 * PAGE))));
  clear.addEventListener("click", () => {
    if (!confirm("Remove all your ratings and marks?")) return;
    title.focus();
    change((history) => ({ remove: history.entries, said: "Removed all your films." }));
  });
  onMyChange(show);
  onViewerChange(show);
  show();
}
