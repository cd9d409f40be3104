// The Runs panel: what an agent did, step by step, and feedback on it.

import { get, post } from "./api.js";
import { ask, field } from "./dialogs.js";
import { h } from "./dom.js";
import { call, plural, prose, time } from "./format.js";
import { freshLink, link } from "./route.js";
import { actionBadge, result } from "./steps.js";
import { badge, empty, facts, failure, heading, hint, listAndDetail } from "./widgets.js";

export async function runs({ query = "", page = 0, id }, { readOnly }) {
  const found = await get("runs", { query, page });
  const top = heading("Runs", "What an agent did for one request, step by step.");
  if (!found.total && !query && !id) {
    return [top, h("div.card", {}, empty("No runs yet", hint("One appears when a guarded agent calls a tool.")))];
  }
  const shown = id ?? found.items[0]?.id;
  const detail = shown && (await runView(shown, readOnly).catch((error) => failure(error)));
  const reach = "The newest first, of about the last 1,000 steps. An older run is found by its id.";
  return [top, listAndDetail({ name: "runs", search: "Id, task or tool", reach, query, found, item, chosen: id, detail })];
}

function badges({ failures, holds, success, held_out }) {
  return [
    failures > 0 && badge(`${failures} failed`, "bad"),
    holds > 0 && badge(`${holds} held`, "warn"),
    held_out && badge("held out"),
    success != null && (success ? badge("went well", "good") : badge("went wrong", "bad")),
  ];
}

function item(run) {
  return [
    h("span.clamp.strong", {}, run.task || run.id),
    h("span.row", {}, badges(run), h("span.hint", {}, plural(run.calls, "call"), " · ", time(run.created_at))),
  ];
}

async function runView(id, readOnly) {
  const run = await get("runs/one", { id });
  const mark = (label, success) => h("button", { id: label, disabled: readOnly, onclick: () => rate(run, success) }, label);
  return h(
    "article.card.lesson",
    { "aria-label": "Run" },
    h("div.row", {}, h("h2", {}, "Run"), badges(run), h("div.actions", {}, mark("Mark as good", true), mark("Mark as wrong", false))),
    facts({
      Task: run.task && prose(run.task),
      Began: time(run.created_at, true),
      Id: h("code", {}, run.id),
      Comment: run.comment && prose(run.comment),
    }),
    h("h3", {}, "Steps"),
    h("ol.steps", {}, run.steps.map((step) => h("li", {}, step.action ? use(step, run.rules) : outcome(step)))),
  );
}

const toLesson = (id) => id && h("a", { href: freshLink({ panel: "lessons", id }) }, "See the lesson");

function use({ action, tool, proposed, lesson_id }, rules) {
  return [
    h("div.row.wrap", {}, actionBadge(action), toLesson(lesson_id)),
    action !== "advised" && proposed && call(tool, proposed),
    rules[lesson_id] && hint(`Its rule now: ${rules[lesson_id]}`),
  ];
}

const outcome = (step) => [call(step.tool, step.args), result(step), toLesson(step.lesson_id)];

function rate({ id, task, comment, success: before }, success) {
  const effect = !success
    ? "The fixes that were learned from it are taken back, and marking it as good later does not restore them."
    : before === false
      ? "The fixes that were taken back when it was marked as wrong do not return."
      : "The fixes that were learned from it are confirmed.";
  const box = h("textarea", { name: "comment", rows: 2 }, before === success ? comment : "");
  ask({
    title: `Mark this run as ${success ? "good" : "wrong"}?`,
    body: [
      h("div.entry", {}, prose(task || id)),
      h("p", {}, effect, before != null && " This replaces its earlier feedback."),
      field("Comment", box, "Optional. A model is shown it on similar tasks of this run's user alone."),
    ],
    action: "Mark",
    danger: !success,
    async submit(form, where) {
      await post("runs/feedback", where, { ...form, id, success });
      return { notice: "The feedback is saved.", to: link({ id }) };
    },
  });
}
