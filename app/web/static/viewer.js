// Whose picks are shown: the visitor's, a stored user's or a group's.
import { call } from "./api.js";
import { counted } from "./dom.js";
import { inlineHistory, ratingOf } from "./ratings.js";

const PAGE = 1000;

export const visitor = {
  heading: "Your picks",
  who: "you",
  request: () => ({ ratings: inlineHistory() }),
  titleOf: (movieId) => ratingOf(movieId)?.movie.display_title,
  summary() {
    const count = inlineHistory().length;
    if (!count) return "What most people like, until you rate a film. The figure is the chance of a like.";
    return `From your ${counted(count, "rating")}. The figure is the chance that you will like it.`;
  },
};

export async function storedUser(id) {
  const rows = [];
  for (let total = 1; rows.length < total; ) {
    const page = await call(`users/${encodeURIComponent(id)}/ratings?limit=${PAGE}&offset=${rows.length}`);
    rows.push(...page.items);
    total = page.total;
  }
  const titles = new Map(rows.map((row) => [row.movie_id, row.display_title]));
  const favourites = rows.sort((a, b) => b.rating - a.rating).slice(0, 3).map((row) => row.display_title);
  const liked = rows.length ? `, with ${favourites.join(", ")} at the top` : "";
  return {
    heading: `Picks for ${id}`,
    who: "they",
    request: () => ({ user_id: id }),
    titleOf: (movieId) => titles.get(movieId),
    summary: () => `From ${counted(rows.length, "stored rating")}${liked}.`,
  };
}

export const groupOf = (ids, withVisitor) => ({
  heading: "Picks for the group",
  isGroup: true,
  request: () => ({
    group: [...ids.map((user_id) => ({ user_id })), ...(withVisitor ? [visitor.request()] : [])],
  }),
  summary: () => "Films that nobody has rated. The figure is the least keen member's chance of a like.",
});
