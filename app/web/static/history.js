// One person's ratings and events. An entry is {movie, kind, rating, at}, and a rating's kind is "rating".
import { counted } from "./dom.js";

const KINDS = ["rating", "like", "dislike", "watch", "dismiss", "watchlist"];

const keyOf = (movieId, kind) => `${kind}:${movieId}`; // As text: a catalogue's numbers can turn into strings.
const timeOf = (entry) => (entry.at ? Date.parse(entry.at) : 0);

/** An entry from the API's rating or event. It keeps only as much of the movie as a row shows. */
export const entryOf = ({ kind = "rating", rating, rated_at, at = rated_at }, { movie_id, display_title, year, genres }) => ({
  movie: { movie_id, display_title, year, genres },
  kind,
  rating,
  at,
});

/** Entries as the API takes them. */
export function asRows(entries, extra = {}) {
  const rows = { ratings: [], events: [] };
  for (const { movie: { movie_id }, kind, rating, at } of entries) {
    if (kind === "rating") rows.ratings.push({ ...extra, movie_id, rating, rated_at: at });
    else rows.events.push({ ...extra, movie_id, kind, at });
  }
  return rows;
}

export const countKinds = (entries) =>
  Object.fromEntries(KINDS.map((kind) => [kind, entries.filter((entry) => entry.kind === kind).length]));

/** Counts by kind, as "2 ratings, 5 seen". */
export function inWords({ rating, like, dislike, watch, dismiss, watchlist }) {
  const marks = { liked: like, disliked: dislike, seen: watch, "ruled out": dismiss, "to see": watchlist };
  const phrases = Object.entries(marks).map(([words, count]) => count && `${count.toLocaleString("en")} ${words}`);
  return [rating && counted(rating, "rating"), ...phrases].filter(Boolean).join(", ");
}

export class FilmHistory {
  #entries = new Map();

  constructor(entries = []) {
    this.apply({ put: entries });
  }

  get entries() {
    return [...this.#entries.values()];
  }

  get(movieId, kind) {
    return this.#entries.get(keyOf(movieId, kind));
  }

  about(movieId) {
    return KINDS.map((kind) => this.get(movieId, kind)).filter(Boolean);
  }

  rulesOut(movieId) {
    return this.about(movieId).some((entry) => entry.kind !== "watchlist");
  }

  /** Each film once, the latest first. */
  movies() {
    const entries = this.entries.sort((a, b) => timeOf(b) - timeOf(a));
    return [...new Map(entries.map(({ movie }) => [String(movie.movie_id), movie])).values()];
  }

  /** Those of `entries` that would replace nothing newer. A heart with no time replaces no stars. */
  newer(entries) {
    return entries.filter((entry) => {
      const rivals = entry.kind === "like" ? ["like", "rating"] : [entry.kind];
      return rivals.every((kind) => timeOf(this.get(entry.movie.movie_id, kind) ?? {}) <= timeOf(entry));
    });
  }

  /** Make a change, and return the one that undoes it. */
  apply({ put = [], remove = [] }) {
    const held = ({ movie, kind }) => this.get(movie.movie_id, kind);
    const undo = { put: [...put, ...remove].map(held).filter(Boolean), remove: put.filter((entry) => !held(entry)) };
    for (const { movie, kind } of remove) this.#entries.delete(keyOf(movie.movie_id, kind));
    for (const entry of put) this.#entries.set(keyOf(entry.movie.movie_id, entry.kind), entry);
    return undo;
  }
}
