// Teaching, editing, retiring and deleting a lesson, and trying a call against the guard.

import { post, remove } from "./api.js";
import { ask, field, jsonBox } from "./dialogs.js";
import { h } from "./dom.js";
import { asJson, call } from "./format.js";
import { freshLink, go, link } from "./route.js";
import { badge, hint, notify } from "./widgets.js";

const toolField = (value) => field("Tool", h("input", { name: "tool", required: true, value, placeholder: "deploy" }));
const argsField = (pairs, help) => field("Arguments", jsonBox("args", asJson(pairs), '{"region": "us-east-1"}'), help);

function correctionFields({ advice, fix, drop = [] }) {
  return [
    field("Advice", h("textarea", { name: "advice", required: true, rows: 2 }, advice), "The model reads this."),
    field("Fix", jsonBox("fix", asJson(fix), '{"region": "eu-west-1"}'), "Optional: the values to use instead."),
    field("Leave out", h("input", { name: "drop", value: drop.join(", ") }), "Optional: names, separated by commas."),
  ];
}

async function save(path, form) {
  const drop = form.drop.split(",").map((name) => name.trim()).filter(Boolean);
  const { id } = await post(path, {}, { ...form, drop });
  notify("The lesson is saved. Agents use it from their next call.");
  go(freshLink({ id }));
}

export function teach() {
  ask({
    title: "Teach a lesson",
    body: [
      toolField(),
      argsField([], "Every call that has these is held. With none, every call of the tool is."),
      correctionFields({}),
      field("Task", h("input", { name: "task" }), "Optional: advise only on tasks like this one."),
    ],
    action: "Teach",
    submit: (form) => save("lessons", form),
  });
}

export function edit(lesson) {
  const { id, tool, args, taught } = lesson;
  ask({
    title: "Edit the lesson",
    body: [
      call(tool, args),
      !taught && hint("Saving makes this case a taught one, which holds until you retire it."),
      correctionFields(lesson),
    ],
    action: "Save",
    submit: (form) => save("lessons/edit", { ...form, id, args }),
  });
}

export function retire({ id, tool }) {
  ask({
    title: "Retire this lesson?",
    body: h("p", {}, `It stops advising agents and holding calls of “${tool}”. Its history stays.`),
    action: "Retire",
    danger: true,
    async submit() {
      await post("lessons/retire", { id });
      notify("The lesson is retired.");
      go(link({ id }));
    },
  });
}

export function forget({ id }) {
  ask({
    title: "Delete this lesson?",
    body: h("p", {}, "Its failures and receipts are deleted from this branch with it. To keep them, retire it."),
    action: "Delete",
    danger: true,
    async submit() {
      await remove("memories", { id });
      notify("The lesson is deleted.");
      go(link({ id: "", receipts: "" }));
    },
  });
}

export function tryCall({ tool, args } = {}) {
  const level = h("input", { name: "percent", type: "number", required: true, min: 0, max: 99, step: "any", value: 2 });
  ask({
    title: "Try a call against the guard",
    body: [hint("Nothing is run or stored."), toolField(tool), argsField(args), field("False alarms, in percent", level)],
    action: "Check",
    cancel: "Close",
    submit: async (form) => verdict(await post("lessons/try", {}, { ...form, false_alarms: form.percent / 100 })),
  });
}

function verdict({ hold, risk, lessons, message }) {
  const allowed = lessons.length ? badge("Let through as a probe", "info") : badge("Allowed", "good");
  return h(
    "div.entry",
    {},
    h("div.row", {}, hold ? badge("Held", "warn") : allowed, h("span.hint", {}, `risk ${risk.toFixed(2)}`)),
    lessons.map((lesson) => h("p.prose", {}, lesson.advice)),
    message && h("details", {}, h("summary", {}, "What the model is told"), h("pre", {}, message)),
  );
}
