// One lesson: its rule, its cases and fixes, its evidence, and its receipts.

import { get } from "./api.js";
import { evidenceChart } from "./charts.js";
import { h } from "./dom.js";
import { breakable, call, percent, plural, prose, time } from "./format.js";
import { forget, retire, reword, teach, tryCall } from "./lesson-forms.js";
import { freshLink, go, link } from "./route.js";
import { actionBadge, result } from "./steps.js";
import { badge, facts, hint, pager } from "./widgets.js";

export function standing({ active, taught }) {
  return !active ? badge("inactive") : taught ? badge("taught", "info") : badge("learned", "warn");
}

export async function lessonView(id, query, page, readOnly) {
  const { lesson, cases, evidence, run, receipts } = await get("lessons/one", { id, query, page });
  const action = (label, act, disabled) => h("button", { id: label, disabled, onclick: () => act(lesson) }, label);
  const actions = [
    action("Try", tryCall),
    action("Retire", retire, readOnly || !lesson.active),
    action("Delete", forget, readOnly),
  ];
  // A taught case stands in for the learned one that it corrects.
  const isCorrected = (each) => !each.taught && cases.some((c) => c.taught && c.active && `${c.args}` === `${each.args}`);
  // Other cases may give other rules, and each is shown once.
  const rules = [lesson, ...cases.filter((each) => each.active && each.told && !isCorrected(each))]
    .filter((each, n, all) => all.findIndex((other) => other.told === each.told) === n)
    .filter((each, _, all) => each.told || all.length === 1);
  return h(
    "article.card.lesson",
    { "aria-label": "Lesson" },
    h("div.row", {}, h("h2", {}, breakable(lesson.tool)), standing(lesson), h("div.actions", {}, actions)),
    h("h3", {}, lesson.active ? "What a model is told" : "What a model was told"),
    rules.map((each) => ruleView(each, rules, readOnly)),
    hint(`${plural(lesson.failures, "failure")} · confidence ${percent(lesson.confidence)} · `, h("code", {}, id)),
    h("h3", {}, "Cases"),
    hint("They may hold users' values, which another user's run is not shown."),
    cases.filter((each) => !isCorrected(each)).map((each) => caseView(each, readOnly)),
    h("h3", {}, "Evidence over time"),
    evidence.length ? evidenceChart(evidence) : hint("No call has run into this lesson yet."),
    h("h3", {}, "Receipts"),
    run && hint("Only those of the run ", h("code", {}, run), ". ", h("a", { href: freshLink({ id }) }, "Show every run")),
    receipts.total ? receipts.items.map(receiptView) : hint("No agent has been advised or held by it yet."),
    pager("receipts", receipts, (receipts) => go(link({ id, receipts }))),
  );
}

function ruleView(lesson, rules, readOnly) {
  const alike = lesson.taught ? [] : rules.filter((each) => each !== lesson && !each.taught);
  const none = hint("Nothing before it plans, as no rule is known that is true for other requests too.");
  const edit = h("button.link", { disabled: readOnly, onclick: () => reword(lesson, alike) }, lesson.told ? "Reword" : "Write a rule");
  return h("section.rule", { "aria-label": "Rule" }, lesson.told ? h("p.prose", {}, lesson.told) : none, edit);
}

function caseView(lesson, readOnly) {
  const { tool, args, error, drop, reflection, taught, active, holds_by_args } = lesson;
  const fix = new Map(lesson.fix ?? []);
  const fixed = [...new Map([...args.filter(([name]) => !drop.includes(name)), ...fix])];
  const wrong = call(tool, args, { marked: (name) => fix.has(name) || drop.includes(name), tone: "bad" });
  const right = lesson.fix && call(tool, fixed, { marked: (name) => fix.has(name), tone: "good" });
  const label = taught && active ? "Change the fix" : "Teach this call";
  const change = holds_by_args && h("button.link", { disabled: readOnly, onclick: () => teach(lesson) }, label);
  return h(
    "div.entry",
    {},
    h("div.row.corner", {}, !active && standing(lesson), change),
    facts({
      Call: holds_by_args ? wrong : hint("The rule only advises, or holds on other conditions than arguments alone."),
      With: !holds_by_args && args.length > 0 && wrong,
      Error: error && prose(error),
      Fix: right || otherRemedy(lesson) || (!taught && hint("None is known.")),
      Reflection: reflection && prose(reflection),
    }),
  );
}

function otherRemedy({ first, instead }) {
  return (first && prose(`Call ${first} first.`)) || (instead && prose(`Call ${instead} instead.`));
}

function receiptView({ action, run, tool, proposed, outcome, created_at }) {
  const differsFrom = (pairs) => (name, value) => pairs && new Map(pairs).get(name) !== value;
  const same = outcome?.tool === tool && `${outcome.args}` === `${proposed}`;
  const tone = outcome?.error == null ? "good" : "bad";
  const toRun = h("a", { href: freshLink({ panel: "runs", id: run }) }, h("code", {}, run));
  return h(
    "div.entry",
    {},
    h("div.row", {}, actionBadge(action), h("span.hint", {}, time(created_at), " · run ", toRun)),
    facts({
      Task: outcome?.task && prose(outcome.task),
      Proposed: proposed && !same && call(tool, proposed, { marked: differsFrom(outcome?.args), tone: "bad" }),
      Called: outcome ? call(outcome.tool, outcome.args, { marked: differsFrom(proposed), tone }) : hint("Nothing."),
      Result: outcome && result(outcome),
    }),
  );
}
