import { call, dropWrongKey, failureView } from "./api.js";
import { startBrowsing } from "./browse.js";
import { catalogue } from "./catalogue.js";
import { byId, html, learnedFrom, syntheticBanner } from "./dom.js";
import { startImport } from "./import.js";
import { openVisitor } from "./me.js";
import { startMine } from "./mine.js";
import { startMovieDialog } from "./movie.js";
import { startPicks } from "./picks.js";
import { startStored } from "./stored.js";
import { onViewerChange, startViewer, viewerProblem } from "./viewer.js";

const alertOf = (error) => (error ? html("p", { class: "banner", role: "alert" }, error.message) : "");

/** The first click may have put another film under the pointer, so the second does nothing. */
function ignoreSecondClick(event) {
  if (event.detail < 2 || event.target.matches("input, select")) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", ignoreSecondClick, { capture: true });

const keyProblem = await dropWrongKey().catch(() => null); // The next call reports a server that is down.
try {
  const [report, home] = [await call("metrics"), await call("home")];
  const { dataset, borrowed } = report;
  Object.assign(catalogue, home);
  await openVisitor(dataset);
  await startViewer();
  await Promise.all([startBrowsing(), startPicks()]);
  startMine();
  startImport();
  startStored();
  const showNotices = () =>
    byId("notice").replaceChildren(
      dataset.synthetic ? syntheticBanner() : "",
      alertOf(!catalogue.has_key && keyProblem),
      alertOf(viewerProblem),
    );
  onViewerChange(showNotices);
  showNotices();
  byId("app").hidden = false;
  startMovieDialog(report);
  const credit = [dataset.name, borrowed?.source].some((name) => /^ml-\w/.test(name)) ? " MovieLens data is from GroupLens Research." : "";
  byId("footer").textContent = `Learned from ${learnedFrom(report)}.${credit}`;
} catch (error) {
  byId("notice").replaceChildren(alertOf(keyProblem), ...failureView(error, () => location.reload()));
}
