// The report's plots.
import { axisFor, chart, figure, table, unitAxis } from "./charts.js";
import { html } from "./dom.js";
import { NAMES, explained } from "./report-terms.js";

const diagonal = (name) => ({ name, kind: "guide", points: [[0, 0], [1, 1]] });

/** One series for each model, from two fields of one of its curves, and any points to `end` with. */
const eachModel = (report, curve, x, y, { end = [], ...style } = {}) =>
  Object.entries(report.models).map(([model, { curves }]) => ({
    name: NAMES[model],
    kind: model,
    points: [...curves[curve].map((point) => [point[x], point[y]]), ...end],
    ...style,
  }));

/** A curve for each model, with a dot where the threshold puts the chosen one. */
function markedCurves(report, model, step, curve, x, y, options) {
  const point = report.models[model].curves[curve][step];
  return [...eachModel(report, curve, x, y, options), { kind: model, dots: 5, points: [[point[x], point[y]]] }];
}

export function rocPlot(report, model, step) {
  // A model that is certain still calls likes at a threshold of 1. Only past that does it call none.
  const series = markedCurves(report, model, step, "roc", "false_positive_rate", "true_positive_rate", { end: [[0, 0]] });
  const caption = "Each threshold trades likes found against false alarms. The nearer the top left corner, the better. AUC is the area below the curve.";
  const axes = [unitAxis("Dislikes called likes"), unitAxis("Likes found")];
  return figure("ROC", caption, chart("ROC curves", ...axes, [...series, diagonal("Chance")]));
}

export function precisionRecallPlot(report, model, step) {
  const series = markedCurves(report, model, step, "precision_recall", "recall", "precision");
  const caption = "Finding more of the likes (recall) means that fewer of the calls are right (precision).";
  const drawn = chart("Precision-recall curves", unitAxis("Recall"), unitAxis("Precision"), series);
  return figure("Precision and recall", caption, drawn);
}

export function confusionPlot(counts) {
  const { tn, fp, fn, tp } = counts;
  const cell = (count, kind) =>
    html("span", { class: `cell ${kind}`, "--share": `${(60 * count) / (tn + fp + fn + tp)}%` }, count.toLocaleString("en"));
  const rows = [
    ["Liked", cell(fn, "wrong"), cell(tp, "right")],
    ["Disliked", cell(tn, "right"), cell(fp, "wrong")],
  ];
  const grid = table("Confusion matrix", ["", "Predicted dislike", "Predicted like"], rows);
  grid.classList.add("matrix");
  return figure("Confusion matrix", "Every held-out rating, by what happened and what was predicted.", grid);
}

export function labelsPlot({ sample }, threshold) {
  // The golden ratio spreads the dots evenly within their band.
  const place = ({ probability, liked }, at) => [probability, (liked ? 0.75 : 0.25) + 0.36 * (((at * 0.618) % 1) - 0.5)];
  const dots = (name, kind, isRight) => ({
    name,
    kind,
    dots: 2.6,
    line: false,
    points: sample.map(place).filter((_, at) => (sample[at].probability >= threshold === sample[at].liked) === isRight),
  });
  const cut = { name: "Threshold", kind: "guide", points: [[threshold, 0], [threshold, 1]] };
  const bands = { ...unitAxis(""), names: ["", "Disliked", "", "Liked", ""] };
  const series = [dots("Right", "right", true), dots("Wrong", "wrong", false), cut];
  const drawn = chart("Actual against predicted labels", unitAxis("Predicted chance of a like"), bands, series);
  const caption = `${sample.length} held-out ratings. Right of the line, the prediction is “like”.`;
  return figure("Actual against predicted", caption, drawn);
}

export function calibrationPlot(report) {
  const series = [...eachModel(report, "calibration", "predicted", "observed", { dots: 2.5 }), diagonal("Perfect")];
  const drawn = chart("Calibration curves", unitAxis("Predicted chance"), unitAxis("Share liked"), series);
  return figure("Calibration", "Of the films given a 70% chance, 70% should turn out liked.", drawn);
}

export function crossValidationPlot({ grid, best, folds }) {
  const rows = grid.filter((row) => row.auc_mean != null);
  if (!rows.length) return null;
  const lines = new Map();
  for (const { encoding, fit_prior, alpha, auc_mean } of rows) {
    const name = fit_prior ? encoding : `${encoding}, no prior`;
    const kind = `${encoding === "thumbs" ? "naive_bayes" : "stars"} ${fit_prior ? "" : "dashed"}`;
    if (!lines.has(name)) lines.set(name, { name, kind, points: [] });
    lines.get(name).points.push([alpha, auc_mean]);
  }
  const chosen = { kind: "naive_bayes", dots: 5, points: [[best.alpha, best.auc_mean]] };
  const axes = [axisFor("Smoothing (alpha)", rows.map((row) => row.alpha), 1), axisFor("AUC", rows.map((row) => row.auc_mean))];
  const caption = `Each setting of Naive Bayes is tried on ${folds} parts of the data in turn, having learned from the others. The dot marks the best.`;
  const terms = explained(...new Set(rows.map((row) => row.encoding)), "alpha", rows.some((row) => !row.fit_prior) && "no_prior");
  return figure("Cross-validation", caption, chart("Cross-validation grid", ...axes, [...lines.values(), chosen]), terms);
}

export function lossPlot({ models: { blend } }) {
  const epochs = blend.curves.training_loss;
  const line = (name, part, kind) => ({ name, kind, points: epochs.map((row) => [row.epoch, row[part]]) });
  const series = [line("Training", "training", "blend dashed"), line("Validation", "validation", "blend")];
  const losses = epochs.flatMap((row) => [row.training, row.validation]);
  const axes = [axisFor("Epoch", [1, epochs.length], 1), axisFor("Log loss", losses)];
  const caption = "The blend's last layer stops when its validation loss no longer falls.";
  return figure("Loss per epoch", caption, chart("Loss per epoch", ...axes, series), explained("epoch", "log_loss", "validation"));
}
