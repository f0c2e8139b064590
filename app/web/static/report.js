import { call, failureView } from "./api.js";
import { byId } from "./dom.js";
import { liveSection } from "./report-live.js";
import { showReport } from "./report-view.js";

try {
  const [report, live] = await Promise.all([call("metrics?curves=true"), liveSection()]);
  showReport(byId("report"), report, live);
} catch (error) {
  byId("report").replaceChildren(...failureView(error, () => location.reload()));
}
