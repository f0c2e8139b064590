// The report, drawn from what GET /metrics?curves=true gives. Also used in the standalone file.
import { figure, table } from "./charts.js";
import { counted, html, percent, syntheticBanner } from "./dom.js";
import { NAMES, calibrationPlot, confusionPlot, crossValidationPlot, labelsPlot } from "./report-plots.js";
import { lossPlot, precisionRecallPlot, rocPlot } from "./report-plots.js";

const decimal = (value) => (value == null ? "–" : value.toFixed(3));
const section = (title, ...content) => html("section", {}, html("h2", {}, title), content);
const plots = (...figures) => html("div", { class: "plots" }, figures);

function introduction({ dataset, protocol, like_above }) {
  const words =
    `${protocol.description} The models predict those ${counted(protocol.test_ratings, "rating")} of ` +
    `${dataset.name} without having seen them. A like is a rating above ${like_above}.`;
  const parts = [html("h1", {}, "How good is the model?"), html("p", { class: "lede" }, words)];
  return html("div", { class: "intro" }, parts, dataset.synthetic && syntheticBanner());
}

function headlines(report) {
  const card = (key, name, words) =>
    html(
      "div",
      { class: "headline" },
      html("h2", {}, name),
      html("strong", {}, percent(report[key], 1)),
      html("p", {}, words),
      html("p", { class: "note" }, `Going by the film's like rate: ${percent(report.baselines.movie_like_rate[key], 1)}`),
    );
  return html(
    "div",
    { class: "headlines" },
    card("auc", "AUC", "of the time, a like is given a higher chance than a dislike."),
    card("accuracy", "Accuracy", "of its like-or-dislike calls are right."),
    card("precision", "Precision", "of the films it calls a like really are liked."),
    card("recall", "Recall", "of the liked films are called a like."),
  );
}

function comparison(report) {
  const columns = { auc: "AUC", accuracy: "Accuracy", precision: "Precision", recall: "Recall", f1: "F1", log_loss: "Log loss", calibration_error: "Calibration error" };
  const all = { ...report.models, ...report.baselines };
  const rows = Object.keys(NAMES).map((name) => [NAMES[name], ...Object.keys(columns).map((key) => decimal(all[name][key]))]);
  const [low, high] = report.auc_interval ?? [];
  const interval = `${NAMES[report.model]}'s AUC lies between ${decimal(low)} and ${decimal(high)}, with 95% confidence.`;
  return section(
    "Both models, beside the baselines",
    table("Models and baselines", ["", ...Object.values(columns)], rows),
    html("p", { class: "note" }, "For the last two columns, lower is better. ", low != null && interval),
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
  return section("Where to draw the line", controls, readout, drawn);
}

function breakdowns({ models: { blend }, ranking }) {
  const range = ({ from, to }) => (to == null ? `${from} or more` : from === to ? `${from}` : `${from} to ${to}`);
  const tabled = (title, caption, header, rows) => rows.length > 0 && figure(title, caption, table(title, header, rows));
  const byRange = (title, caption, rows) =>
    tabled(title, caption, ["Ratings", "Held out", "AUC"], rows.map((row) => [range(row), row.ratings.toLocaleString("en"), decimal(row.auc)]));
  const listed = (name, figures) => [name, decimal(figures.ndcg), percent(figures.disliked_share), figures.distinct_movies];
  const signalRow = (row) => [row.signal[0].toUpperCase() + row.signal.slice(1), decimal(row.auc_alone), row.auc_added.toFixed(4)];
  return section(
    "The blend, more closely",
    html(
      "div",
      { class: "plots two" },
      byRange("By history length", "How many ratings the viewer had given.", blend.by_history_length),
      byRange("By film popularity", "How many ratings the film had.", blend.by_movie_popularity),
      tabled("What each signal is worth", "AUC alone, and what it adds to all the others.", ["Signal", "Alone", "Adds"], blend.signals.map(signalRow)),
      ranking &&
        tabled(
          `Top ${ranking.k} recommendations`,
          `For ${counted(ranking.users, "viewer")}. NDCG is higher when films they went on to like come first.`,
          ["", "NDCG", "Disliked", "Distinct films"],
          [listed("Matinee", ranking), listed("Most liked", ranking.baselines.most_liked)],
        ),
    ),
  );
}

export function showReport(container, report) {
  const trained = `Trained ${report.trained_at.slice(0, 10)} on ${counted(report.dataset.ratings, "rating")}.`;
  container.replaceChildren(
    introduction(report),
    headlines(report),
    comparison(report),
    thresholdExplorer(report),
    section("Honest odds, and how they were learned", plots(calibrationPlot(report), crossValidationPlot(report.cross_validation), lossPlot(report))),
    breakdowns(report),
    html("p", { class: "note" }, trained, report.model_version && ` Model ${report.model_version}.`),
  );
}
