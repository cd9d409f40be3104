// The Lessons panel: the list, beside the chosen lesson.

import { get } from "./api.js";
import { h } from "./dom.js";
import { breakable, headline, plural } from "./format.js";
import { lessonView, standing } from "./lesson.js";
import { teach, tryCall } from "./lesson-forms.js";
import { freshLink } from "./route.js";
import { empty, failure, heading, hint, listAndDetail } from "./widgets.js";

export async function lessons({ query = "", page = 0, id, receipts }, { readOnly }) {
  const found = await get("lessons", { query, page });
  const top = heading(
    "Lessons",
    "What went wrong, what fixed it, and what that changed.",
    h("button", { id: "try", onclick: () => tryCall() }, "Try a call"),
    h("button.primary", { id: "teach", disabled: readOnly, onclick: () => teach() }, "Teach a lesson"),
  );
  if (!found.total && !query) {
    const demo = h("a", { href: freshLink({ panel: "demo" }) }, "run the demo");
    const how = hint("One appears when a tool call fails in this namespace. You can also teach one, or ", demo, ".");
    return [top, h("div.card", {}, empty("No lessons yet", how))];
  }
  const shown = id ?? found.items[0]?.id;
  const detail = shown && (await lessonView(shown, query, receipts, readOnly).catch((error) => failure(error)));
  const search = "Tool, error, argument or run id";
  return [top, listAndDetail({ name: "lessons", search, query, found, item, chosen: id, detail })];
}

function item(lesson) {
  const count = lesson.failures > 0 && h("span.hint", {}, plural(lesson.failures, "failure"));
  return [
    h("b", {}, breakable(lesson.tool)),
    h("span.clamp", {}, lesson.rule || headline(lesson.error) || lesson.advice),
    h("span.row", {}, standing(lesson), count),
  ];
}
