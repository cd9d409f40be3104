// "Show SQL": the statements that the latest requests sent.

import { get, requests } from "./api.js";
import { h } from "./dom.js";
import { plural } from "./format.js";
import { hint, load } from "./widgets.js";

const drawer = document.getElementById("sql");
const toggle = document.getElementById("show-sql");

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

function entry({ request, count, seconds, statements }, index) {
  const totals = h("span.hint", {}, `${plural(count, "statement")} · ${milliseconds(seconds)}`);
  const lines = statements.map((each) => h("li", {}, h("b", {}, milliseconds(each.seconds)), h("pre", {}, each.sql)));
  const rest = count > statements.length && hint(`Only the first ${statements.length} are kept.`);
  return h("details", { open: index === 0 }, h("summary", {}, h("code", {}, request), totals), h("ol", {}, lines), rest);
}
