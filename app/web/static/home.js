import { call, failureView } from "./api.js";
import { startBrowsing } from "./browse.js";
import { byId, learnedFrom, syntheticBanner } from "./dom.js";
import { startMine } from "./mine.js";
import { startMovieDialog } from "./movie.js";
import { startPicks } from "./picks.js";
import { openRatings } from "./ratings.js";
import { startStored } from "./stored.js";

try {
  const report = await call("metrics");
  const { dataset, borrowed } = report;
  openRatings(dataset);
  await Promise.all([startBrowsing(), startPicks()]);
  startMine();
  startStored();
  startMovieDialog();
  byId("notice").replaceChildren(dataset.synthetic ? syntheticBanner() : "");
  byId("app").hidden = false;
  const credit = [dataset.name, borrowed?.source].some((name) => /^ml-\w/.test(name)) ? " MovieLens data is from GroupLens Research." : "";
  byId("footer").textContent = `Learned from ${learnedFrom(report)}.${credit}`;
} catch (error) {
  byId("notice").replaceChildren(...failureView(error, () => location.reload()));
}
