// The Lessons panel: the list, beside the chosen lesson.

import { get } from "./api.js";
import { h } from "./dom.js";
import { plural } from "./format.js";
import { lessonView, standing } from "./lesson.js";
import { teach, tryCall } from "./lesson-forms.js";
import { freshLink, go, link } from "./route.js";
import { empty, failure, heading, hint, pager } from "./widgets.js";

export async function lessons({ query = "", page = 0, id, receipts }, { readOnly }) {
  const found = await get("lessons", { query, page });
  const top = heading(
    "Lessons",
    "What went wrong, what fixed it, and what that changed.",
    h("button", { id: "try", onclick: () => tryCall() }, "Try a call"),
    h("button.primary", { id: "teach", disabled: readOnly, onclick: teach }, "Teach a lesson"),
  );
  if (!found.total && !query) {
    const demo = h("a", { href: freshLink({ panel: "demo" }) }, "run the demo");
    const how = hint("One appears when a tool call fails in this namespace. You can also teach one, or ", demo, ".");
    return [top, h("div.card", {}, empty("No lessons yet", how))];
  }
  const chosen = id ?? found.items[0]?.id;
  const list = h(
    "section.card.list",
    { "aria-label": "All lessons" },
    searchBox(query),
    found.total ? h("ul", {}, found.items.map((each) => item(each, chosen))) : empty("No lesson matches"),
    pager("lessons", found, (page) => go(link({ page, id: "", receipts: "" }))),
  );
  const detail = chosen && (await lessonView(chosen, query, receipts, readOnly).catch((error) => failure(error)));
  return [top, h("div.split", {}, list, detail)];
}

function searchBox(value) {
  const label = "Find by tool, error or run id";
  const input = h("input", { id: "find-lesson", type: "search", value, placeholder: label, "aria-label": label });
  const onsubmit = (event) => {
    event.preventDefault();
    go(freshLink({ query: input.value }));
  };
  return h("form", { role: "search", onsubmit }, input);
}

function item(lesson, chosen) {
  const href = link({ id: lesson.id, receipts: "" });
  const count = lesson.failures > 0 && h("span.hint", {}, plural(lesson.failures, "failure"));
  const top = h("span.row", {}, h("b", {}, lesson.tool), standing(lesson), count);
  const attributes = { id: lesson.id, href, "aria-current": lesson.id === chosen && "true" };
  return h("li", {}, h("a", attributes, top, h("span.clamp", {}, headline(lesson.error) || lesson.advice)));
}

// Every traceback begins alike, and names its exception on the last line that is not indented.
function headline(error) {
  if (!error.includes("Traceback (most recent call last)")) return error;
  return error.split("\n").findLast((line) => /^[A-Za-z_][\w.]*(:|$)/.test(line)) ?? error;
}
