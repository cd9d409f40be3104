// Teaching, rewording, retiring and deleting a lesson, and trying a call against the guard.

import { post, remove } from "./api.js";
import { ask, field, jsonBox } from "./dialogs.js";
import { h } from "./dom.js";
import { asJson, breakable, call, number, plural, prose } from "./format.js";
import { freshLink, link } from "./route.js";
import { badge, hint } from "./widgets.js";

const toolField = (value) => field("Tool", h("input", { name: "tool", required: true, value, placeholder: "deploy" }));
const argsField = (pairs, help) => field("Arguments", jsonBox("args", asJson(pairs), '{"region": "us-east-1"}'), help);

const named = ({ tool, told, error }) => h("div.entry", {}, h("b", {}, breakable(tool)), prose(told || error));

// The first press shows what the lesson would do, and the second saves it. A change between them starts over.
export function teach({ tool, args, rule, fix, drop = [] } = {}) {
  let checked;
  const { form, confirm } = ask({
    title: "Teach a lesson",
    body: [
      toolField(tool),
      argsField(args, "Every call that has these is held. With none, every call of the tool is."),
      field("Advice", h("textarea", { name: "advice", required: true, rows: 2 }, rule), "The model reads this."),
      field("Fix", jsonBox("fix", asJson(fix), '{"region": "eu-west-1"}'), "Optional: the values to use instead."),
      field("Leave out", h("input", { name: "drop", value: drop.join(", ") }), "Optional: names, separated by commas."),
      field("Task", h("input", { name: "task" }), "Optional: advise only on tasks like this one."),
    ],
    action: "Preview",
    async submit(values, where) {
      const lesson = { ...values, drop: values.drop.split(",").map((name) => name.trim()).filter(Boolean) };
      // Asked each time, as someone else may have taught this call since the preview.
      const found = await post("lessons/preview", where, lesson);
      const seen = JSON.stringify([values, found.replaces?.told]);
      if (checked !== seen) {
        checked = seen;
        confirm.textContent = found.replaces ? "Replace" : "Teach";
        return preview(found);
      }
      const { id } = await post("lessons", where, lesson);
      return { notice: "The lesson is saved. Agents use it from their next turn.", to: freshLink({ panel: "lessons", id }) };
    },
  });
  form.oninput = () => {
    checked = null;
    confirm.textContent = "Preview";
  };
}

function preview({ good_calls, held, examples, replaces }) {
  const count = `It would have held ${number(held)} of this tool's ${plural(good_calls, "recent good call")}.`;
  return h(
    "div.stack",
    {},
    h(held ? "p.banner" : "p.entry", {}, good_calls ? count : "No good call of this tool is stored. Is its name right?"),
    examples.map(({ tool, args }) => call(tool, args)),
    replaces && h("p.banner", {}, `This call is already taught. Saving replaces that advice and its fix: “${replaces.told}”`),
  );
}

// The words of a learned rule take the place of the lesson's `others` too.
export function reword({ id, args, advice, rule, taught }, others) {
  const help = "Every user's runs are shown this, so leave out anyone's values.";
  const box = h("textarea", { name: "rule", required: taught, rows: 3 }, taught ? advice : rule);
  ask({
    title: "Reword the rule",
    body: [
      h("p", {}, "Only the words change. The same calls are held as before."),
      others.map(({ told }) => h("p.banner", {}, `Your words also replace this lesson's other rule: “${told}”`)),
      field("Rule", box, taught ? help : `${help} Empty it to go back to the learned rule.`),
    ],
    action: "Save",
    async submit(form, where) {
      await post("lessons/reword", where, { ...form, id, args, advice, was: rule });
      return { notice: "The rule is saved.", to: link({ id }) };
    },
  });
}

export function retire(lesson) {
  ask({
    title: "Retire this lesson?",
    body: [named(lesson), h("p", {}, "It stops advising agents and holding calls. Its history stays.")],
    action: "Retire",
    danger: true,
    async submit(_, where) {
      await post("lessons/retire", { ...where, id: lesson.id });
      return { notice: "The lesson is retired.", to: link({ id: lesson.id }) };
    },
  });
}

export function forget(lesson) {
  ask({
    title: "Delete this lesson?",
    body: [named(lesson), h("p", {}, "Its failures and receipts are deleted with it. To keep them, retire it.")],
    action: "Delete",
    danger: true,
    async submit(_, where) {
      await remove("memories", { ...where, id: lesson.id });
      return { notice: "The lesson is deleted.", to: link({ id: "", receipts: "" }) };
    },
  });
}

export function tryCall({ tool, args } = {}) {
  const level = h("input", { name: "percent", type: "number", required: true, min: 0, max: 99, step: "any", value: 2 });
  ask({
    title: "Try a call against the guard",
    body: [
      hint("Nothing is run or stored. The call belongs to no run, so it is not held for a missing earlier step."),
      toolField(tool),
      argsField(args),
      field("False alarms, in percent", level),
    ],
    action: "Check",
    cancel: "Close",
    submit: async (form, where) => verdict(await post("lessons/try", where, { ...form, false_alarms: form.percent / 100 })),
  });
}

function verdict({ hold, risk, lessons, message, is_altered }) {
  const allowed = lessons.length ? badge("Let through as a probe", "info") : badge("Allowed", "good");
  return h(
    "div.entry",
    {},
    h("div.row", {}, hold ? badge("Held", "warn") : allowed, h("span.hint", {}, `risk ${risk.toFixed(2)}`)),
    is_altered && h("p.banner", {}, "A value was redacted or cut when it was stored. Type the real one, as its verdict may differ."),
    message ? [hint("The model is told:"), h("pre", {}, message)] : lessons.map((lesson) => prose(lesson.advice)),
  );
}
