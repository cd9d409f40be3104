// Failures and the uses of lessons, as stacked bars over time.

import { h, svg } from "./dom.js";
import { number, percent, plural, time } from "./format.js";

const SERIES = { failed: "Failed", held: "Held", advised: "Advised", observed: "Observed", probe: "Probes" };
const MINUTE = 60_000;
const STEPS = [1 / 60, 1 / 6, 1, 10, 60, 360, 1440, 10_080, 43_200, 525_600].map((minutes) => minutes * MINUTE);
const FEWEST_BARS = 12;
const MOST_BARS = 48;
const HEIGHT = 72;

export function evidenceChart(evidence) {
  const times = evidence.map(([instant]) => Date.parse(instant));
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const step = STEPS.find((each) => (last - first) / each < MOST_BARS) ?? STEPS.at(-1);
  const length = Math.max(Math.floor((last - first) / step) + 1, FEWEST_BARS);
  const bars = Array.from({ length }, (_, n) => ({ about: new Date(first + n * step).toLocaleString() }));
  evidence.forEach(([, kind], n) => {
    const bar = bars[Math.floor((times[n] - first) / step)];
    bar[kind] = (bar[kind] ?? 0) + 1;
  });
  return stackedBars(bars, [first, first + length * step].map((end) => time(new Date(end).toISOString(), step < MINUTE)));
}

export function daysChart(days) {
  const last = Date.parse(days.at(-1).day);
  const length = Math.max(days.length, FEWEST_BARS);
  const date = (n) => new Date(last - (length - 1 - n) * 1440 * MINUTE).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });
  const bars = Array.from({ length }, (_, n) => {
    const { calls, failures, holds } = days[n - length + days.length] ?? {};
    const share = calls ? `, when ${percent(failures / calls, 1)} of ${plural(calls, "call")} failed` : "";
    return { failed: failures, held: holds, about: date(n) + share };
  });
  return stackedBars(bars, [0, length - 1].map((n) => h("span", {}, date(n))));
}

// Each bar has a count for some of the series, and says what it is `about`.
function stackedBars(bars, ends) {
  const sum = (counts) => counts.reduce((total, count) => total + (count ?? 0), 0);
  const total = (kind) => sum(bars.map((bar) => bar[kind]));
  const kinds = Object.keys(SERIES).filter(total);
  const tallest = Math.max(...bars.map((bar) => sum(kinds.map((kind) => bar[kind]))));
  const blocks = bars.map((bar, index) => {
    let y = HEIGHT;
    return kinds.filter((kind) => bar[kind]).map((kind) => {
      const height = (bar[kind] / tallest) * HEIGHT;
      y -= height;
      const title = svg("title", {}, `${SERIES[kind]}: ${bar[kind]}, ${bar.about}`);
      return svg("rect", { class: kind, x: index + 0.15, y, width: 0.7, height }, title);
    });
  });
  const legend = kinds.map((kind) => `${SERIES[kind]} ${number(total(kind))}`);
  const frame = { viewBox: `0 0 ${bars.length} ${HEIGHT}`, preserveAspectRatio: "none", role: "img" };
  return h(
    "figure.evidence",
    {},
    h("div.axis", { "aria-hidden": "true" }, h("span", {}, number(tallest)), h("span", {}, "0")),
    svg("svg", { ...frame, "aria-label": legend.join(", ") }, blocks),
    h("figcaption", {}, ends[0], h("span.row", {}, kinds.map((kind, n) => h(`span.key.${kind}`, {}, legend[n]))), ends[1]),
  );
}
