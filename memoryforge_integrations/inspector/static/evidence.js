// A lesson's failures and uses, as stacked bars over time.

import { h, svg } from "./dom.js";
import { number, time } from "./format.js";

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
  const bars = Array.from({ length }, () => ({}));
  const totals = {};
  evidence.forEach(([, kind], index) => {
    for (const counts of [totals, bars[Math.floor((times[index] - first) / step)]]) {
      counts[kind] = (counts[kind] ?? 0) + 1;
    }
  });
  const kinds = Object.keys(SERIES).filter((kind) => totals[kind]);
  const tallest = Math.max(...bars.map((bar) => kinds.reduce((sum, kind) => sum + (bar[kind] ?? 0), 0)));

  const blocks = bars.map((bar, index) => {
    let y = HEIGHT;
    return kinds.filter((kind) => bar[kind]).map((kind) => {
      const height = (bar[kind] / tallest) * HEIGHT;
      y -= height;
      const title = svg("title", {}, `${SERIES[kind]}: ${bar[kind]}, ${new Date(first + index * step).toLocaleString()}`);
      return svg("rect", { class: kind, x: index + 0.15, y, width: 0.7, height }, title);
    });
  });
  const legend = kinds.map((kind) => `${SERIES[kind]} ${number(totals[kind])}`);
  const frame = { viewBox: `0 0 ${length} ${HEIGHT}`, preserveAspectRatio: "none", role: "img" };
  const ends = [first, first + length * step].map((instant) => time(new Date(instant).toISOString(), step < MINUTE));
  return h(
    "figure.evidence",
    {},
    h("div.axis", { "aria-hidden": "true" }, h("span", {}, number(tallest)), h("span", {}, "0")),
    svg("svg", { ...frame, "aria-label": legend.join(", ") }, blocks),
    h("figcaption", {}, ends[0], h("span.row", {}, kinds.map((kind, n) => h(`span.key.${kind}`, {}, legend[n]))), ends[1]),
  );
}
