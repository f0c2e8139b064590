// The chance that the viewers shown will like one film, and the reasons.
import { call } from "./api.js";
import { html } from "./dom.js";
import { chanceOf } from "./films.js";
import { nameOf, viewer } from "./viewer.js";

const BASIS = {
  population: "This is for a typical viewer, until other films are rated.",
  new_movie: "The model has seen no rating of this film, and goes by its genres and year.",
};
const VERDICTS = { like: "liked", dislike: "disliked" };

function reasonRow(history, { movie_id, title, rating, kind, effect }) {
  const points = `${effect > 0 ? "+" : "−"}${Math.abs(100 * effect).toFixed(1)} points`;
  return html(
    "li",
    {},
    `${history.get(movie_id, kind)?.movie.display_title ?? title}, ${rating ? `rated ${rating}★` : VERDICTS[kind]}`,
    html("span", { class: effect > 0 ? "effect up" : "effect" }, points),
  );
}

async function memberView(history, movie_id, explain) {
  const answer = await call("predict", { ...history.request(), movie_id, explain });
  const words = [
    `The chance that ${nameOf(history)} will like it.`,
    answer.expected_rating && `Expected rating: ${answer.expected_rating.toFixed(1)}★.`,
    BASIS[answer.basis],
    answer.rated && `The actual rating, ${answer.rated}★, is left out.`,
  ];
  const reasons = (answer.because ?? []).map((reason) => reasonRow(history, reason));
  return [
    html("div", { class: "verdict" }, chanceOf(answer.probability), html("p", {}, words.filter(Boolean).join(" "))),
    ...(reasons.length ? [html("h3", {}, "What moved it most"), html("ul", { class: "reasons" }, reasons)] : []),
  ];
}

export async function predictionView(movieId) {
  return (await Promise.all(viewer.members.map((member) => memberView(member, movieId, !viewer.isGroup)))).flat();
}
