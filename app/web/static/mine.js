// The list of the visitor's ratings, and bringing more from an export.
import { call } from "./api.js";
import { byId, counted, html, tell } from "./dom.js";
import { filmRow, showRows, starsFor } from "./films.js";
import { addRatings, newestFirst, onRatingsChange, removeRatings } from "./ratings.js";

const PAGE = 10;
const REASONS = {
  not_found: "not in the catalogue",
  ambiguous: "fits more than one film",
  newer_than_catalogue: "newer than the catalogue",
  not_a_film: "not a film",
  not_rated: "has no rating",
};
let shown = PAGE;

function ratedRow({ movie }) {
  const label = `Remove the rating of ${movie.display_title}`;
  const onclick = () => removeRatings([movie.movie_id]);
  const remove = html("button", { class: "quiet remove", "aria-label": label, onclick }, "×");
  return filmRow(movie, { after: [starsFor(movie), remove] });
}

function showMine() {
  const rows = newestFirst();
  showRows(byId("mine"), rows.slice(0, shown).map(ratedRow), byId("mine-title"));
  tell(byId("mine-status"), rows.length ? `${counted(rows.length, "film")}, newest first.` : "None yet.");
  byId("clear").hidden = !rows.length;
  byId("mine-more").hidden = rows.length <= shown;
}

function unmatchedList(rows) {
  const line = ({ title, year, reason, candidates: [guess] }) =>
    html("li", {}, `${title} (${year ?? "no year"}): ${REASONS[reason]}`, guess && `. Perhaps ${guess.title}`);
  const summary = html("summary", {}, `${counted(rows.length, "row")} left out`);
  return html("details", { class: "note" }, summary, html("ul", {}, rows.map(line)));
}

async function bring(file) {
  if (!file) return;
  const line = html("p", { class: "note" }, `Matching ${file.name}…`);
  byId("import-status").replaceChildren(line);
  try {
    const { ratings, movies, unmatched, advice } = await call("ratings/match", file);
    addRatings(ratings.map((row, index) => ({ ...row, movie: movies[index] })));
    tell(line, `Matched ${counted(ratings.length, "rating")}. ${advice ?? ""}`);
    if (unmatched.length) line.after(unmatchedList(unmatched));
  } catch (error) {
    tell(line, error);
  }
}

export function startMine() {
  const [drop, input] = [byId("drop"), byId("export")];
  input.addEventListener("change", () => bring(input.files[0]).then(() => (input.value = "")));
  for (const type of ["dragover", "dragleave", "drop"]) {
    // Anywhere on the page, or a near miss would make the browser leave it for the file.
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      drop.classList.toggle("over", type === "dragover");
      if (type === "drop") bring(event.dataTransfer.files[0]);
    });
  }
  byId("mine-more").addEventListener("click", () => showMine((shown += 5 * PAGE)));
  byId("clear").addEventListener("click", () => confirm("Remove all your ratings?") && removeRatings());
  onRatingsChange(showMine);
  showMine();
}
