// What the report calls things, and what each word means.
import { html } from "./dom.js";

const TERMS = {
  blend: ["Blend", "The model that weighs several methods' evidence into one chance of a like."],
  naive_bayes: ["Naive Bayes", "The simpler model. It counts how a film's fans and critics rated other films."],
  ranker: ["Matinee's ranker", "The model that orders the picks, by what a viewer is likely to watch and enjoy."],
  movie_like_rate: ["The film's like rate", "A baseline that gives everyone the share of raters who liked the film."],
  always_like: ["Always “like”", "A baseline that calls every film a like."],
  trending: ["Trending", "A baseline that offers everyone what was liked or watched most of late."],
  most_liked: ["Most liked", "A baseline that offers everyone what was liked or watched most of all."],
  held_out: ["Held out", "Hidden from the model while it learned, and then used to test it."],
  verdicts: ["Verdicts", "The ratings, likes and dislikes that were predicted."],
  watches: ["Watches", "The watches and likes that were looked for in the viewer's top 10."],
  auc: ["AUC", "How often a like is given a higher chance than a dislike. A coin gets half right."],
  accuracy: ["Accuracy", "The share of all calls, like or dislike, that are right."],
  precision: ["Precision", "The share of the films called a like that really are liked."],
  recall: ["Recall", "The share of the liked films that are called a like."],
  f1: ["F1", "Precision and recall in one figure, from 0 to 1. It is high only if both are."],
  log_loss: ["Log loss", "A penalty for wrong chances, heaviest for confident ones. Lower is better; a coin gets 0.693."],
  calibration_error: ["Calibration error", "The average gap between the chance given and the share really liked. Lower is better."],
  ndcg: ["NDCG", "From 0 to 1, higher when films that the viewer went on to like or watch come first."],
  disliked_share: ["Disliked share", "Of the picks that the viewer went on to see or judge, those they did not like. Lower is better."],
  distinct_movies: ["Distinct films", "How many different films the lists hold between them."],
  threshold: ["Threshold", "The chance from which a film is called a like. Elsewhere on this page it is 50%."],
  thumbs: ["Thumbs", "Each rating counts only as a like or a dislike."],
  stars: ["Stars", "Each rating counts as its number of stars."],
  alpha: ["Smoothing (alpha)", "A count added to every tally, so that a few ratings cannot decide much."],
  no_prior: ["No prior", "The model starts from even odds, not from the film's like rate."],
  epoch: ["Epoch", "One round of learning from the training ratings."],
  validation: ["Validation", "Ratings set aside to check the learning as it goes."],
  // The blend's signals, by the names that its components give them.
  "taste factors": ["Taste factors", "Where the viewer stands on a map on which films with the same fans lie together."],
  "neighbouring movies": ["Neighbouring movies", "How the viewer rated the films most like this one."],
  "the movie's record": ["The movie's record", "How well and how widely it is rated, and how much it divides people."],
  "the viewer's use of the scale": ["The viewer's use of the scale", "How often they give each number of stars."],
  "recent ratings": ["Recent ratings", "Whether the viewer has lately rated higher or lower than expected."],
};

export const NAMES = Object.fromEntries(Object.entries(TERMS).map(([key, [name]]) => [key, name]));

/** The meanings of these terms, to stand beside where they are used. */
export function explained(...keys) {
  const entry = ([name, meaning]) => html("div", {}, html("dt", {}, name), html("dd", {}, meaning));
  return html("dl", { class: "terms" }, keys.flat().filter(Boolean).map((key) => entry(TERMS[key])));
}
