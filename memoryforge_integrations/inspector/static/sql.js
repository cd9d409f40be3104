// "Show SQL": the statements that the latest requests sent.

import { get, requests } from "./api.js";
import { h } from "./dom.js";
import { plural } from "./format.js";
import { hint, load } from "./widgets.js";

const drawer = document.getElementById("sql");
const toggle = document.getElementById("show-sql");

const CLAUSES = /\b(SELECT|FROM|WHERE|JOIN|INSERT INTO|UPDATE|DELETE|SET|VALUES|GROUP BY|ORDER BY|LIMIT|UNION ALL|WITH)\b/;
const opened = new Set(); // The requests that the user has opened, which stay so when others arrive.

const milliseconds = (seconds) => `${(seconds * 1000).toFixed(2)} ms`;

export function startSqlDrawer() {
  toggle.onclick = () => {
    drawer.hidden = !drawer.hidden;
    toggle.ariaPressed = String(!drawer.hidden);
    refresh();
  };
  requests.addEventListener("answered", refresh);
}

function refresh() {
  if (drawer.hidden) return;
  load(drawer, async () => [
    h("h2", {}, "SQL that ran"),
    hint("The newest request first. Values are sent as parameters, and are not shown."),
    (await get("sql")).map(entry),
  ]);
}

function entry({ number, request, count, seconds, statements }, index) {
  const totals = h("span.hint", {}, `${plural(count, "statement")} · ${milliseconds(seconds)}`);
  const lines = [...Map.groupBy(statements, ({ sql }) => sql)].map(line);
  const rest = count > statements.length && hint(`Only the first ${statements.length} are kept.`);
  const onclick = () => (details.open ? opened.delete(number) : opened.add(number));
  const summary = h("summary", { id: `request-${number}`, onclick }, h("code", {}, request), totals);
  const details = h("details", { open: index === 0 || opened.has(number) }, summary, h("ol", {}, lines), rest);
  return details;
}

// A statement that was sent several times is listed once, with their total time.
function line([sql, sent]) {
  const seconds = sent.reduce((total, each) => total + each.seconds, 0);
  const parts = sql.split(CLAUSES).map((part, n) => (n % 2 ? h("b", {}, part) : part));
  return h("li", {}, h("b", {}, milliseconds(seconds), sent.length > 1 && h("span", {}, `${sent.length} times`)), h("pre", {}, parts));
}
