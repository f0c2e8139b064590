// The form that narrows the picks. Its values live in the address.
import { address, go, onAddressChange } from "./address.js";
import { call } from "./api.js";
import { catalogue, catalogueEnd } from "./catalogue.js";
import { byId, html } from "./dom.js";

const form = byId("filters");
const NAMES = [...form.elements].map((field) => field.name);

const values = () => Object.fromEntries(new FormData(form));
const yearOf = (text) => (/^[1-9]\d{3}$/.test(text) ? Number(text) : null);

export const chosenList = () => values().list;

/** The filters as the API takes them. */
export function chosenFilters() {
  const { genre, from, to, minutes } = values();
  return { genre: genre ? [genre] : [], year_from: yearOf(from), year_to: yearOf(to), max_runtime: Number(minutes) || null };
}

function remarkOnYears() {
  const typed = [values().from, values().to].filter(Boolean);
  const years = typed.map(yearOf);
  if (years.includes(null)) return "Write a year in full, such as 1985. Until then it is not used.";
  if (years[0] > years[1]) return "“From” is later than “To”.";
  return years.some((year) => year > catalogue.last_year) ? catalogueEnd() : "";
}

function fill() {
  for (const field of form.elements) {
    field.value = address()[field.name] ?? "";
    if (field.selectedIndex < 0) field.value = ""; // The address names no option of this home.
  }
  byId("filters-status").textContent = remarkOnYears();
}

export async function startFilters(onChange) {
  const genres = (await call("genres")).items;
  form.genre.append(...genres.map((genre) => html("option", { value: genre }, genre)));
  byId("runtime").hidden = form.minutes.disabled = !catalogue.has_runtimes;
  form.addEventListener("input", (event) => go(values(), { replace: event.target.matches("input") }));
  onAddressChange(NAMES, () => onChange(fill()));
  fill();
}
