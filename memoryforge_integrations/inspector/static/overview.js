// The Overview panel, which answers "is memory helping?".

import { get } from "./api.js";
import { daysChart } from "./charts.js";
import { choice } from "./dialogs.js";
import { h } from "./dom.js";
import { breakable, number, percent, plural } from "./format.js";
import { freshLink, go } from "./route.js";
import { badge, empty, heading, hint, table } from "./widgets.js";

const PERIODS = { 0: "All time", 7: "The last 7 days", 30: "The last 30 days" };
const TONES = { helps: "good", better: "good", hurts: "bad", worse: "bad", mixed: "warn" };
const FOLLOWED = {
  worked: "The next call worked",
  failed: "The next call failed",
  unchanged_worked: "The same call was made, and worked",
  unchanged_failed: "The same call was made, and failed",
  other_tool: "Another tool was called",
  no_call: "No such call was made",
};
const USES = { holds: "Holds", advice: "Advice", observed: "Would have held" };

export async function overview({ days = "0" }) {
  const stats = await get("overview", { days });
  const onchange = (event) => go(freshLink({ days: event.target.value }));
  const top = heading("Overview", "Is memory helping?", choice({ id: "period", "aria-label": "Period", onchange }, PERIODS, days));
  if (!stats.days.length && Number(days)) {
    const all = h("a", { href: freshLink({}) }, "Show all time");
    return [top, h("div.card", {}, empty(`No calls in the last ${plural(Number(days), "day")}`, hint(all)))];
  }
  if (!stats.days.length) {
    const demo = h("a", { href: freshLink({ panel: "demo" }) }, "run the demo");
    const how = hint("Figures appear once a guarded agent has called a tool. To see one do so, ", demo, ".");
    return [top, h("div.card", {}, empty("No calls yet", how))];
  }
  const { calls, failures, holds, advice } = stats;
  return [
    top,
    holdout(stats.holdout),
    h(
      "div.tiles",
      {},
      tile("Calls", calls, `in ${plural(stats.days.length, "day")}`),
      tile("Failures", failures, calls > 0 && `${percent(failures / calls, 1)} of calls`),
      tile("Holds", holds.count, holds.count > 0 && `${number(holds.worked)} led to a change that worked`),
      tile("Advice", advice.count, advice.count > 0 && `${number(advice.worked)} then worked`),
    ),
    card("Failures over time", h("div.padded.tall", {}, failures || holds.count ? daysChart(stats.days) : hint("No call has failed."))),
    h("div.pair", {}, card("What followed", followed(stats)), card("Tools that fail most", tools(stats.tools))),
    card("Costliest mistakes with no fix", unfixed(stats.unfixed, stats.all_unfixed)),
  ];
}

const card = (title, ...content) => h("section.card.titled", { "aria-label": title }, h("h2", {}, title), content);
const note = (...text) => h("div.padded", {}, hint(text));
const tile = (name, count, about) => h("div.card.padded", {}, hint(name), h("p.figure", {}, number(count)), hint(about));

function holdout(found) {
  const title = "With and without memory";
  if (!found) {
    const how = ["Give the guard ", h("code", {}, "holdout=0.1"), ", and a tenth of the runs get no advice or holds."];
    return card(title, note("Not measured. Fewer failures over time prove little, as tasks and tools change too. ", how));
  }
  const row = ({ label, is_share, guarded, held_out, low, high, finding }) => {
    const shown = (value) => (is_share ? percent(value, 1) : value.toFixed(2));
    const signed = (value) => (value < 0 ? "−" : "+") + shown(Math.abs(value));
    const interval = low == null ? "" : `${signed(low)} to ${signed(high)}`;
    return [label, shown(guarded), shown(held_out), interval, badge(finding, TONES[finding])];
  };
  const columns = [`Guarded (${number(found.guarded_runs)})`, `Held out (${number(found.held_out_runs)})`];
  return h(
    "section.card.titled.stacked",
    { "aria-label": title },
    h("h2.row.wrap", {}, title, badge(found.verdict, TONES[found.verdict])),
    h("p.padded", {}, found.summary),
    found.effects.length > 0 && table(["Runs", ...columns, "95% interval", ""], found.effects.map(row)),
  );
}

function followed(stats) {
  const uses = Object.keys(USES).filter((use) => stats[use].count);
  if (!uses.length) return note("No run has been advised or held yet.");
  const rows = Object.entries(FOLLOWED).filter(([key]) => uses.some((use) => stats[use][key]));
  return table(["", ...uses.map((use) => USES[use])], rows.map(([key, label]) => [label, ...uses.map((use) => number(stats[use][key]))]));
}

function tools(found) {
  if (!found.length) return note("No tool has failed.");
  const row = ({ tool, calls, failures }) => [
    h("a", { href: freshLink({ panel: "lessons", query: tool }) }, breakable(tool)),
    number(calls),
    number(failures),
    calls ? percent(failures / calls, 1) : "",
  ];
  return table(["Tool", "Calls", "Failed", "Share"], found.map(row));
}

function unfixed(found, total) {
  if (!found.length) return note("There is none.");
  const row = ({ lesson_id: id, tool, error, failures, holds }) => [
    h("div.wide", {}, h("a", { href: freshLink({ panel: "lessons", id }) }, breakable(tool)), h("span.clamp", {}, error)),
    number(failures),
    number(holds.count),
  ];
  const rest = total > found.length && note(`These are the costliest ${found.length} of ${number(total)}.`);
  return [table(["Lesson", "Failed", "Held"], found.map(row)), rest];
}
