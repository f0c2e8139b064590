// The report, drawn from what GET /metrics?curves=true gives. Also used in the standalone file.
import { figure, table } from "./charts.js";
import { counted, html, learnedFrom, percent, syntheticBanner } from "./dom.js";
import { calibrationPlot, confusionPlot, crossValidationPlot, labelsPlot } from "./report-plots.js";
import { lossPlot, precisionRecallPlot, rocPlot } from "./report-plots.js";
import { NAMES, explained } from "./report-terms.js";

export const decimal = (value) => (value == null ? "–" : value.toFixed(3));
export const section = (title, ...content) => html("section", {}, html("h2", {}, title), content);
const plots = (...figures) => html("div", { class: "plots" }, figures);
export const note = (...words) => html("p", { class: "note" }, words);
const hasLikes = (report) => "blend" in report.models;
const hasDislikes = (figures) => [figures, ...Object.values(figures.baselines)].some((one) => one.disliked_share != null);

/** The lists that were measured on anyone. */
const rankings = ({ ranking }) => ({
  future: ranking?.future?.users > 0 && ranking.future,
  heldOut: ranking?.users > 0 && ranking,
});

function introduction(report) {
  const { dataset, protocol, like_above } = report;
  const measured = protocol.test_ratings > 0;
  const words = [
    report.refit_of && `These figures are from the last full training, on ${report.refit_of.trained_at.slice(0, 10)}. The model has learned newer ratings since.`,
    protocol.description,
    measured ? `The model is tested on those ${protocol.test_ratings.toLocaleString("en")} without having seen them.` : "So nothing is measured yet.",
    dataset.ratings > 0 && `A like is a rating above ${like_above}.`,
    measured && !hasLikes(report) && "There are too few ratings, likes and dislikes to measure the chance of a like.",
  ];
  const parts = [html("h1", {}, "How good is the model?"), html("p", { class: "lede" }, words.filter(Boolean).join(" "))];
  return html("div", { class: "intro" }, parts, dataset.synthetic && syntheticBanner());
}

function headlines(report) {
  const card = (name, model, value, words, beside) =>
    html("div", { class: "headline" }, html("h2", {}, name), html("p", { class: "model" }, NAMES[model]), html("strong", {}, value), html("p", {}, words), note(beside.join("\n")));
  const likes = (key, name, words) =>
    hasLikes(report) &&
    card(name, report.model, percent(report[key], 1), words, [
      `The film's like rate: ${percent(report.baselines.movie_like_rate[key], 1)}`,
      `Always “like”: ${percent(report.baselines.always_like[key], 1)}`,
    ]);
  const lists = (figures, name, words) =>
    figures && card(name, "ranker", decimal(figures.ndcg), words, Object.entries(figures.baselines).map(([list, { ndcg }]) => `${NAMES[list]}: ${decimal(ndcg)}`));
  const { future, heldOut } = rankings(report);
  const cards = [
    likes("auc", "AUC", "of the time, a like is given a higher chance than a dislike."),
    lists(future, "Future picks", "is the NDCG of its picks, for what people went on to like or watch."),
    !(future && hasLikes(report)) && lists(heldOut, "Held-out picks", "is the NDCG of its picks, for each viewer's held-out films."),
    likes("precision", "Precision", "of the films it calls a like really are liked."),
    likes("recall", "Recall", "of the liked films are called a like."),
  ];
  const beaten = future?.beaten_by && `The plain ${NAMES[future.beaten_by].toLowerCase()} list beats Matinee at picking what people go on to like or watch.`;
  const terms = explained(hasLikes(report) && [report.model, "movie_like_rate"], (future || heldOut) && ["ranker", "ndcg", "held_out"]);
  return [cards.some(Boolean) && [html("div", { class: "headlines" }, cards), terms], beaten && html("p", { class: "banner" }, beaten)];
}

function recommendations(report) {
  const { future, heldOut } = rankings(report);
  function compared(title, figures, caption) {
    const rows = [[NAMES.ranker, figures], ...Object.entries(figures.baselines).map(([list, one]) => [NAMES[list], one])];
    const dislikes = hasDislikes(figures);
    const cells = ([name, one]) => [name, decimal(one.ndcg), dislikes && percent(one.disliked_share), String(one.distinct_movies)].filter(Boolean);
    const header = ["", "NDCG", ...(dislikes ? ["Disliked share"] : []), "Distinct films"];
    return figure(title, `${caption} For ${counted(figures.users, "viewer")}.`, table(title, header, rows.map(cells)));
  }
  const tables = [
    future && compared("In the future", future, `Trained on all before ${future.cut.slice(0, 10)} and asked what came next, as a live service is.`),
    heldOut && compared("On what is held out", heldOut, "Here the model may have seen what others did later, which a live service cannot."),
  ];
  const shown = [future, heldOut].filter(Boolean);
  const baselines = new Set(shown.flatMap((figures) => Object.keys(figures.baselines)));
  const meaning = explained("ndcg", shown.some(hasDislikes) && "disliked_share", "distinct_movies", ...baselines);
  return (future || heldOut) && section(`Top ${report.ranking.k} recommendations`, html("div", { class: "plots two" }, tables), meaning);
}

function borrowing({ borrowed, models, ranking }) {
  const rows = [
    ["AUC", models.blend?.auc, borrowed.auc_without],
    [`NDCG of the top ${ranking.k}`, ranking.ndcg, borrowed.ndcg_without],
  ].filter(([, ours]) => ours != null);
  const cells = rows.map(([name, ...figures]) => [name, ...figures.map(decimal)]);
  const tooLittle = rows.some(([, , alone]) => alone == null) && " A dash means that their data alone is too little to learn that from.";
  return section(
    "What borrowing adds",
    html("p", {}, `The model also learned from ${borrowed.source}, which has ratings of ${counted(borrowed.linked_movies, "linked film")}: films that both catalogues have.`),
    rows.length > 0 && [table("With and without borrowing", ["", "With borrowing", "Without"], cells), note("Measured on this home's own viewers.", tooLittle), explained(models.blend && "auc", "ndcg")],
  );
}

function comparison(report) {
  const columns = ["auc", "accuracy", "precision", "recall", "f1", "log_loss", "calibration_error"];
  const predictors = ["blend", "naive_bayes", "movie_like_rate", "always_like"];
  const all = { ...report.models, ...report.baselines };
  const rows = predictors.map((name) => [NAMES[name], ...columns.map((key) => decimal(all[name][key]))]);
  const [low, high] = report.auc_interval ?? [];
  const interval = `${NAMES[report.model]}'s AUC lies between ${decimal(low)} and ${decimal(high)}, with 95% confidence.`;
  return section(
    "Both models, beside the baselines",
    table("Models and baselines", ["", ...columns.map((key) => NAMES[key])], rows),
    low != null && note(interval),
    explained(predictors, columns),
  );
}

function thresholdExplorer(report) {
  const options = Object.keys(report.models).map((name) => html("option", { value: name }, NAMES[name]));
  const choice = html("select", {}, options);
  const slider = html("input", { type: "range", min: 0, max: 1, step: 0.01, value: 0.5 });
  const [readout, drawn] = [html("output", { class: "readout" }), html("div", { class: "plots four" })];
  choice.value = report.model;

  function draw() {
    const [model, threshold] = [choice.value, Number(slider.value)];
    const [{ curves }, step] = [report.models[model], Math.round(100 * threshold)];
    const { precision, recall } = curves.precision_recall[step];
    readout.textContent =
      `Calling a like from a ${percent(threshold)} chance gives ` +
      `precision ${percent(precision, 1)} and recall ${percent(recall, 1)}.`;
    drawn.replaceChildren(
      confusionPlot(curves.confusion[step]),
      labelsPlot(curves, threshold),
      rocPlot(report, model, step),
      precisionRecallPlot(report, model, step),
    );
  }

  draw();
  const controls = html("div", { class: "fields controls", oninput: draw }, html("label", {}, "Model", choice), html("label", {}, "Threshold", slider));
  return section("Where to draw the line", explained("threshold"), controls, readout, drawn);
}

function breakdowns({ models: { blend } }) {
  const range = ({ from, to }) => (to == null ? `${from} or more` : from === to ? `${from}` : `${from} to ${to}`);
  const tabled = (title, caption, header, rows) => rows.length > 0 && figure(title, caption, table(title, header, rows));
  const byRange = (title, caption, rows) =>
    tabled(title, caption, ["Ratings", "Held out", "AUC"], rows.map((row) => [range(row), row.ratings.toLocaleString("en"), decimal(row.auc)]));
  const signalRow = (row) => [row.signal[0].toUpperCase() + row.signal.slice(1), decimal(row.auc_alone), row.auc_added.toFixed(4)];
  return section(
    "The blend, more closely",
    html(
      "div",
      { class: "plots" },
      byRange("By history length", "How many ratings the viewer had given.", blend.by_history_length),
      byRange("By film popularity", "How many ratings the film had.", blend.by_movie_popularity),
      tabled("What each signal is worth", "A signal is one kind of evidence that the blend weighs. Here is its AUC alone, and what it adds to all the others.", ["Signal", "Alone", "Adds"], blend.signals.map(signalRow)),
    ),
    explained("auc", blend.signals.map((row) => row.signal).filter((signal) => signal in NAMES)),
  );
}

const likesInDetail = (report) => [
  thresholdExplorer(report),
  section("Honest odds, and how they were learned", plots(calibrationPlot(report), crossValidationPlot(report.cross_validation), lossPlot(report))),
  breakdowns(report),
];

export function showReport(container, report, live) {
  const parts = [
    introduction(report),
    headlines(report),
    live,
    hasLikes(report) && comparison(report),
    recommendations(report),
    report.borrowed && borrowing(report),
    hasLikes(report) && likesInDetail(report),
    note(`Learned on ${report.trained_at.slice(0, 10)} from ${learnedFrom(report)}.`, report.model_version && ` Model ${report.model_version}.`),
  ];
  container.replaceChildren(...parts.flat(2).filter(Boolean));
}
