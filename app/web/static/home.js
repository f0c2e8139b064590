import { call, failureView } from "./api.js";
import { startBrowsing } from "./browse.js";
import { byId, counted, syntheticBanner } from "./dom.js";
import { startMine } from "./mine.js";
import { startMovieDialog } from "./movie.js";
import { startPicks } from "./picks.js";
import { openRatings } from "./ratings.js";
import { startStored } from "./stored.js";

try {
  const { dataset } = await call("metrics");
  openRatings(dataset);
  await Promise.all([startBrowsing(), startPicks()]);
  startMine();
  startStored();
  startMovieDialog();
  byId("notice").replaceChildren(dataset.synthetic ? syntheticBanner() : "");
  byId("app").hidden = false;
  const credit = /^ml-\w/.test(dataset.name) ? " MovieLens data is from GroupLens Research." : "";
  byId("footer").textContent = `Learned from ${counted(dataset.ratings, "rating")} in ${dataset.name}.${credit}`;
} catch (error) {
  byId("notice").replaceChildren(...failureView(error, () => location.reload()));
}
