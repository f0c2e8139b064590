// The visitor's ratings. They live in this browser, and travel as an inline history.

let storageKey;
let byMovie = new Map(); // By id as text: a catalogue's numbers can turn into strings.
const listeners = [];

function read() {
  const rows = JSON.parse(localStorage.getItem(storageKey) ?? "[]");
  byMovie = new Map(rows.map((row) => [String(row.movie.movie_id), row]));
}

function changed() {
  for (const listener of listeners) listener();
}

function save() {
  changed();
  localStorage.setItem(storageKey, JSON.stringify([...byMovie.values()]));
}

/** Each data set has its own ratings, since one id can be two films in two of them. */
export function openRatings(dataset) {
  const name = dataset.name.split(" + ")[0].replace(/^own data$/, "own ratings"); // As 0.1.0 stored it.
  storageKey = `matinee.ratings:${location.pathname}:${name}`;
  read();
  addEventListener("storage", (event) => {
    if (event.key === storageKey) changed(read());
  });
}

export const onRatingsChange = (listener) => listeners.push(listener);

export const ratingOf = (movieId) => byMovie.get(String(movieId));

export const newestFirst = () =>
  [...byMovie.values()].sort((a, b) => Date.parse(b.rated_at ?? 0) - Date.parse(a.rated_at ?? 0));

export const inlineHistory = () =>
  [...byMovie.values()].map(({ movie, rating, rated_at }) => ({ movie_id: movie.movie_id, rating, rated_at }));

/** Add rows of {movie, rating, rated_at}. A newer rating of the same film stays. */
export function addRatings(rows) {
  for (const { movie, rating, rated_at } of rows) {
    const { movie_id, display_title, year, genres } = movie;
    if (!(Date.parse(ratingOf(movie_id)?.rated_at) > Date.parse(rated_at))) {
      byMovie.set(String(movie_id), { movie: { movie_id, display_title, year, genres }, rating, rated_at });
    }
  }
  save();
}

export function rate(movie, rating) {
  byMovie.delete(String(movie.movie_id));
  addRatings([{ movie, rating, rated_at: new Date().toISOString() }]);
}

export function removeRatings(movieIds = [...byMovie.keys()]) {
  for (const movieId of movieIds) byMovie.delete(String(movieId));
  save();
}
