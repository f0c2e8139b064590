// Whose picks are shown: the visitor's, a stored user's or a group's.
import { call } from "./api.js";
import { counted } from "./dom.js";
import { inlineHistory, ratingOf } from "./ratings.js";

const PAGE = 1000;

export const visitor = {
  heading: "Your picks",
  who: "you",
  request: () => ({ ratings: inlineHistory() }),
  rated(movieId) {
    const row = ratingOf(movieId);
    return row && { title: row.movie.display_title, rating: row.rating };
  },
  figure: "The figure is the chance that you will like it.",
  summary() {
    const count = inlineHistory().length;
    return count ? `From your ${counted(count, "rating")}.` : "What most people like, until you rate a film.";
  },
};

export async function storedUser(id) {
  const rows = [];
  for (let total = 1; rows.length < total; ) {
    const page = await call(`users/${encodeURIComponent(id)}/ratings?limit=${PAGE}&offset=${rows.length}`);
    rows.push(...page.items);
    total = page.total;
  }
  const byMovie = new Map(rows.map((row) => [String(row.movie_id), { title: row.display_title, rating: row.rating }]));
  const favourites = rows.sort((a, b) => b.rating - a.rating).slice(0, 3).map((row) => row.display_title);
  const liked = rows.length ? `, with ${favourites.join(", ")} at the top` : "";
  return {
    heading: `Picks for ${id}`,
    who: "they",
    request: () => ({ user_id: id }),
    rated: (movieId) => byMovie.get(String(movieId)),
    summary: () => (rows.length ? `From ${counted(rows.length, "stored rating")}${liked}.` : "They have no stored ratings."),
  };
}

export const groupOf = (ids, withVisitor) => ({
  heading: "Picks for the group",
  isGroup: true,
  request: () => ({
    group: [...ids.map((user_id) => ({ user_id })), ...(withVisitor ? [visitor.request()] : [])],
  }),
  figure: "The figure is the least keen member's chance of a like.",
  summary: () => "Films that nobody has rated.",
});
