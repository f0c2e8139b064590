import { call, failureView } from "./api.js";
import { byId } from "./dom.js";
import { showReport } from "./report-view.js";

try {
  showReport(byId("report"), await call("metrics?curves=true"));
} catch (error) {
  byId("report").replaceChildren(...failureView(error, () => location.reload()));
}
