// The report's section on live quality, drawn from GET /metrics/live. Only the owner gets it.
import { call, holdsKey } from "./api.js";
import { figure, table } from "./charts.js";
import { counted, html } from "./dom.js";
import { NAMES, explained } from "./report-terms.js";
import { decimal, note, section } from "./report-view.js";

const TITLE = "Live, on your own viewers";
const ROWS_SHOWN = 7;
const whole = (count) => count.toLocaleString("en");

function tabled(title, caption, rows, nameOf) {
  const header = ["", "Verdicts", NAMES.auc, NAMES.calibration_error, "Watches", NAMES.ndcg, "Trending's NDCG"];
  const cells = ({ verdicts, auc, calibration_error, ranking }) => [
    whole(verdicts),
    decimal(auc),
    decimal(calibration_error),
    whole(ranking.watches),
    decimal(ranking.ndcg),
    decimal(ranking.baselines.trending.ndcg),
  ];
  const shown = rows.slice(0, ROWS_SHOWN).map((row) => [nameOf(row), ...cells(row)]);
  return rows.length > 0 && figure(title, caption, table(title, header, shown));
}

function trainingNotice({ state, detail, rolled_back }) {
  if (state === "failed") return `The last training failed. ${detail}`;
  if (rolled_back) return "The active model is a rollback, so automatic training does not replace it.";
  return state === "held_back" && detail;
}

function drawn(live, { training }) {
  const notice = trainingNotice(training);
  const modelName = ({ model_version }) => (model_version === live.model_version ? `${model_version} (active)` : model_version);
  const summary = live.arrived
    ? `Of ${whole(live.arrived)} ratings and events since this model was trained, it was tested on ${whole(live.judged)}, each from the viewer's history just before it.`
    : "Nothing has arrived since this model was trained. Figures appear as people rate and watch.";
  return section(
    TITLE,
    notice && html("p", { class: "banner" }, notice),
    html("p", {}, summary),
    live.ranking.beaten_by && html("p", { class: "banner" }, `The plain trending list is ahead of Matinee so far, on ${counted(live.ranking.watches, "choice")}.`),
    tabled("By model", "Each on what arrived after it was trained. Figures from under a few hundred entries are mostly chance.", live.by_model, modelName),
    tabled("By day", "Whichever model answered. Days are in UTC.", live.by_day, ({ day }) => day),
    live.by_model.length > 0 && explained("verdicts", "auc", "calibration_error", "watches", "ndcg", "trending"),
  );
}

/** Nothing for a visitor. If it fails, the rest of the report still shows. */
export async function liveSection() {
  if (!holdsKey()) return null;
  try {
    return drawn(await call("metrics/live"), await call("models"));
  } catch (error) {
    return section(TITLE, note(error.message));
  }
}
