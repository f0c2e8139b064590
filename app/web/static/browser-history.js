// A history that lives in this browser, and travels inline with each request.
import { call } from "./api.js";
import { catalogue, moviesById } from "./catalogue.js";
import { FilmHistory, asRows, countKinds, entryOf } from "./history.js";

const read = (key) => JSON.parse(localStorage.getItem(key) ?? "[]");

export class BrowserHistory extends FilmHistory {
  #key = `matinee.history:${location.pathname}:${catalogue.catalogue_id}`;
  /** Set while the browser refuses to store what this holds. */
  warning = null;

  async open(dataset, onChangeElsewhere) {
    this.apply({ put: read(this.#key) });
    addEventListener("storage", (event) => {
      if (event.key !== this.#key) return;
      this.apply({ remove: this.entries, put: read(this.#key) });
      onChangeElsewhere();
    });
    await this.#adoptReleased(dataset);
    return this;
  }

  /** 0.1.0 kept ratings under the data set's name, which homes can share. Take those of our films. */
  async #adoptReleased(dataset) {
    const name = dataset.name.split(" + ")[0].replace(/^own data$/, "own ratings");
    const key = `matinee.ratings:${location.pathname}:${name}`;
    const rows = read(key);
    const movies = await moviesById(rows.map((row) => row.movie.movie_id));
    const isOurs = ({ movie }) => {
      const ours = movies.get(String(movie.movie_id));
      const retitled = movie.year && ours?.year === movie.year && String(ours.genres) === String(movie.genres);
      return ours?.display_title === movie.display_title || retitled;
    };
    const put = rows.filter(isOurs).map((row) => entryOf(row, row.movie));
    if (!put.length) return;
    this.change({ put: this.newer(put) });
    if (!this.warning) localStorage.setItem(key, JSON.stringify(rows.filter((row) => !isOurs(row))));
  }

  request() {
    return asRows(this.entries);
  }

  change(change) {
    const undo = this.apply(change);
    try {
      localStorage.setItem(this.#key, JSON.stringify(this.entries));
      this.warning = null;
    } catch {
      this.warning = new Error("This browser could not store that. It counts only until you leave the page.");
    }
    return undo;
  }

  async bring(file, options) {
    const { ratings, movies, events, event_movies, unmatched } = await call(`ratings/match?${options}`, file);
    const rated = ratings.map((row, index) => entryOf(row, movies[index]));
    const done = events.map((row, index) => entryOf(row, event_movies[index]));
    this.change({ put: this.newer([...rated, ...done]) });
    return { counts: countKinds([...rated, ...done]), unmatched };
  }
}
