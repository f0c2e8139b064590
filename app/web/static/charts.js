// Small SVG charts. Colours come from the style sheet, so they follow light and dark.
import { html, svg } from "./dom.js";

const FRAME = { width: 340, height: 270, left: 48, right: 328, top: 10, bottom: 226 };

export const unitAxis = (label) => ({ label, ticks: [0, 0.25, 0.5, 0.75, 1] });

/** An axis with a few round ticks that cover the values. */
export function axisFor(label, values, smallestStep = 0.001) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rough = Math.max((high - low) / 5, smallestStep);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return { label, ticks: Array.from({ length }, (_, at) => Number(((first + at) * step).toPrecision(6))) };
}

const scale = ({ ticks }, from, to) => (value) =>
  from + ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (to - from);

/** Each series is {points, kind, name?, dots?, line?}. Points with an undefined figure are skipped. */
export function chart(description, xAxis, yAxis, series) {
  const { width, height, left, right, top, bottom } = FRAME;
  const [x, y] = [scale(xAxis, left, right), scale(yAxis, bottom, top)];
  const text = (words, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, String(words));
  const axes = [
    xAxis.ticks.map((tick) => text(tick, { x: x(tick), y: bottom + 16 })),
    yAxis.ticks.map((tick, at) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      text(yAxis.names?.[at] ?? tick, { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }),
    ]),
    text(xAxis.label, { x: (left + right) / 2, y: height - 6 }),
    text(yAxis.label, { transform: `translate(9 ${(top + bottom) / 2}) rotate(-90)` }),
  ];
  const marks = series.map(({ points, kind, dots, line = true }) => {
    const places = points.filter((point) => !point.includes(null)).map(([a, b]) => [x(a), y(b)]);
    return svg(
      "g",
      { class: `series ${kind}` },
      line && svg("polyline", { points: places.join(" ") }),
      dots && places.map(([cx, cy]) => svg("circle", { cx, cy, r: dots })),
    );
  });
  const keys = series.filter(({ name }) => name).map(({ name, kind }) => html("span", { class: `series ${kind}` }, name));
  return [
    svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description }, axes, marks),
    html("p", { class: "legend" }, keys),
  ];
}

export const figure = (title, caption, ...content) =>
  html("figure", {}, html("figcaption", {}, html("h3", {}, title), html("p", { class: "note" }, caption)), content);

/** The first cell of each row is its heading. */
export function table(label, header, rows) {
  const row = ([first, ...rest]) =>
    html("tr", {}, html("th", { scope: "row" }, first), rest.map((cell) => html("td", {}, cell)));
  const head = html("tr", {}, header.map((cell) => html(cell ? "th" : "td", { scope: cell ? "col" : null }, cell)));
  const body = html("table", {}, html("thead", {}, head), html("tbody", {}, rows.map(row)));
  return html("div", { class: "scrolls", role: "region", "aria-label": label, tabindex: 0 }, body);
}
