// Bringing a Letterboxd or IMDb export, and settling the rows that did not match.
import { call, query } from "./api.js";
import { browseAfresh } from "./browse.js";
import { catalogue, catalogueEnd } from "./catalogue.js";
import { byId, counted, html, tell } from "./dom.js";
import { entryOf, inWords } from "./history.js";
import { change, inTurn, me } from "./me.js";
import { toast } from "./toast.js";
import { onViewerChange } from "./viewer.js";

const REASONS = {
  not_found: "no sure match",
  ambiguous: "fits more than one film",
  newer_than_catalogue: "newer than the catalogue",
  not_a_film: "not a film",
  not_rated: "has no rating",
};
const [drop, input, results] = ["drop", "export", "import-status"].map(byId);

const guessesFor = (row) => (row.reason === "not_rated" ? [] : row.candidates);

/** `rows` are all that the export says of one film, such as that it was both seen and liked. */
function guessButton(rows, { movie_id, title }) {
  async function onclick() {
    if (button.ariaDisabled) return;
    const reread = me.userId && inTurn(() => me.open()); // Another browser may have rated it since.
    const [movie] = (await Promise.all([call(`movies/${encodeURIComponent(movie_id)}`), reread]).catch(toast)) ?? [];
    if (!movie) return;
    const entries = rows.map((row) => entryOf(row, movie));
    if (await change((history) => ({ put: history.newer(entries), said: `Matched ${movie.display_title}.`, final: true }))) {
      button.ariaDisabled = true;
      button.textContent = `Matched to ${title}`;
      for (const other of button.parentElement.querySelectorAll("button")) other.hidden = other !== button;
    }
  }
  const button = html("button", { class: "quiet", type: "button", onclick }, `It is ${title}`);
  return button;
}

function unmatchedView(unmatched) {
  const films = [...Map.groupBy(unmatched, (row) => `${row.title} (${row.year ?? "no year"})`)].map(([name, rows]) => {
    const usable = rows.filter((row) => guessesFor(row).length);
    const guesses = usable.length ? guessesFor(usable[0]).map((guess) => guessButton(usable, guess)) : [];
    return { near: guesses.length > 0, line: html("li", {}, `${name}: ${REASONS[rows[0].reason]}`, guesses) };
  });
  return [true, false].flatMap((near) => {
    const lines = films.filter((film) => film.near === near).map((film) => film.line);
    const summary = html("summary", {}, `${counted(lines.length, "title")} ${near ? "to check" : "left out"}`);
    return lines.length ? [html("details", { class: "note", open: near && "" }, summary, html("ul", {}, lines))] : [];
  });
}

async function bring(file, box, scale) {
  const [history, line] = [me, html("p", { class: "note" }, `Matching ${file.name}…`)];
  box.replaceChildren(line);
  try {
    const { counts, unmatched } = await inTurn(() => history.bring(file, query({ name: file.name, scale })));
    const beyond = unmatched.some((row) => row.year > catalogue.last_year);
    tell(line, `${file.name}: matched ${inWords(counts) || "nothing"}. ${beyond ? catalogueEnd() : ""}`);
    box.append(...unmatchedView(unmatched));
    if (history.warning) toast(history.warning);
    browseAfresh();
  } catch (error) {
    tell(line, error);
    if (String(error.detail).includes("?scale=10")) {
      box.append(html("button", { class: "quiet", onclick: () => bring(file, box, 10) }, "Read the ratings as out of 10"));
    }
  }
}

async function bringAll(files) {
  const boxes = files.map(() => html("div"));
  results.replaceChildren(...boxes);
  const done = Promise.all(files.map((file, index) => bring(file, boxes[index])));
  results.scrollIntoView({ block: "nearest" });
  await done;
  results.scrollIntoView({ block: "nearest" });
}

export function startImport() {
  let owner = me.userId;
  onViewerChange(() => {
    // A stored user's near misses must not go to the next one. A visitor's follow them into Save.
    if (owner && owner !== me.userId) results.replaceChildren();
    owner = me.userId;
  });
  input.addEventListener("change", () => bringAll([...input.files]).then(() => (input.value = "")));
  for (const type of ["dragover", "dragleave", "drop"]) {
    // Anywhere on the page, or a near miss would make the browser leave it for the file.
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      drop.classList.toggle("over", type === "dragover");
      if (type === "drop") bringAll([...event.dataTransfer.files]);
    });
  }
}
