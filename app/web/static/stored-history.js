// A stored user's history. A change counts once the server has it.
import { call, query } from "./api.js";
import { inBatches, moviesById } from "./catalogue.js";
import { FilmHistory, asRows, entryOf } from "./history.js";

const PAGE = 1000;
const BATCH = 10000;

async function everyItem(path) {
  const items = [];
  for (;;) {
    const page = await call(`${path}?${query({ limit: PAGE, offset: items.length })}`);
    items.push(...page.items);
    if (page.items.length < PAGE) return items;
  }
}

export class StoredHistory extends FilmHistory {
  constructor(userId) {
    super();
    this.userId = userId;
    this.path = `users/${encodeURIComponent(userId)}`;
  }

  async open() {
    this.readOnly = (await call(this.path)).reference;
    const lists = await Promise.all([everyItem(`${this.path}/ratings`), everyItem(`${this.path}/events`)]);
    const rows = lists.flat().filter((row) => row.kind !== "click");
    const movies = await moviesById(rows.map((row) => row.movie_id));
    this.apply({ remove: this.entries, put: rows.map((row) => entryOf(row, movies.get(String(row.movie_id)) ?? row)) });
    return this;
  }

  request() {
    return { user_id: this.userId };
  }

  async change({ put = [], remove = [] }) {
    for (const [name, rows] of Object.entries(asRows(put, this.request()))) {
      for (const batch of inBatches(rows, BATCH)) await call(name, { [name]: batch });
    }
    for (const { movie, kind } of remove) {
      const id = encodeURIComponent(movie.movie_id);
      await call(`${this.path}/${kind === "rating" ? `ratings/${id}` : `events/${id}/${kind}`}`, null, { method: "DELETE" });
    }
    return this.apply({ put, remove });
  }

  async bring(file, options) {
    const { imported, kept, events, unmatched } = await call(`${this.path}/ratings/import?${options}`, file);
    await this.open();
    return { counts: { rating: imported + kept, ...events }, unmatched };
  }
}
