// What the page knows of the home's catalogue.
import { call, query } from "./api.js";

const IDS_PER_CALL = 500;

/** The answer of GET /home, once the page has started. */
export const catalogue = {};

export const catalogueEnd = () => (catalogue.last_year ? `The catalogue ends in ${catalogue.last_year}.` : "");

export const inBatches = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));

/** The movies that the catalogue has of these ids, by id as text. */
export async function moviesById(ids) {
  const batches = inBatches([...new Set(ids.map(String))], IDS_PER_CALL);
  const pages = await Promise.all(batches.map((among) => call(`movies?${query({ among, limit: IDS_PER_CALL })}`)));
  return new Map(pages.flatMap((page) => page.items).map((movie) => [String(movie.movie_id), movie]));
}
