// One lesson: its cases and fixes, its evidence, and its receipts.

import { get } from "./api.js";
import { h } from "./dom.js";
import { evidenceChart } from "./evidence.js";
import { call, percent, plural, prose, time } from "./format.js";
import { edit, forget, retire, tryCall } from "./lesson-forms.js";
import { freshLink, go, link } from "./route.js";
import { badge, hint, pager } from "./widgets.js";

const ACTIONS = {
  advised: ["Advised before the plan", "info"],
  held: ["Held a call", "warn"],
  observed: ["Would have held a call", "plain"],
  probe: ["Let a probe through", "plain"],
};

export function standing({ active, taught }) {
  return !active ? badge("inactive") : taught ? badge("taught", "info") : badge("learned", "warn");
}

export async function lessonView(id, query, page, readOnly) {
  const { lesson, cases, evidence, run, receipts } = await get("lessons/one", { id, query, page });
  const action = (label, act, disabled) => h("button", { id: label, disabled, onclick: () => act(lesson) }, label);
  const actions = [
    action("Try", tryCall),
    action("Edit", edit, readOnly),
    action("Retire", retire, readOnly || !lesson.active),
    action("Delete", forget, readOnly),
  ];
  // A taught case stands in for the learned one that it corrects.
  const distinct = cases.filter((each, n) => cases.findIndex((c) => `${c.args}` === `${each.args}`) === n);
  return h(
    "article.card.lesson",
    { "aria-label": "Lesson" },
    h("div.row", {}, h("h2", {}, lesson.tool), standing(lesson), h("div.actions", {}, actions)),
    h("div.advice", {}, prose(lesson.advice)),
    !lesson.taught && hint(lesson.rule ? `A model is told: ${lesson.rule}` : "No rule is known, so a model is told nothing before it plans."),
    hint(`${plural(lesson.failures, "failure")} · confidence ${percent(lesson.confidence)} · `, h("code", {}, id)),
    h("h3", {}, "Cases"),
    distinct.map((each) => caseView(each, distinct.length > 1, readOnly)),
    h("h3", {}, "Evidence over time"),
    evidence.length ? evidenceChart(evidence) : hint("No call has run into this lesson yet."),
    h("h3", {}, "Receipts"),
    run && hint("Only those of the run ", h("code", {}, run), ". ", h("a", { href: freshLink({ id }) }, "Show every run")),
    receipts.total ? receipts.items.map(receiptView) : hint("No agent has been advised or held by it yet."),
    pager("receipts", receipts, (receipts) => go(link({ id, receipts }))),
  );
}

function caseView(lesson, oneOfMany, readOnly) {
  const { tool, args, error, drop, reflection } = lesson;
  const fix = new Map(lesson.fix ?? []);
  const fixed = [...new Map([...args.filter(([name]) => !drop.includes(name)), ...fix])];
  const wrong = call(tool, args, { marked: (name) => fix.has(name) || drop.includes(name), tone: "bad" });
  const right = lesson.fix && call(tool, fixed, { marked: (name) => fix.has(name), tone: "good" });
  const change = h("button.link", { disabled: readOnly, onclick: () => edit(lesson) }, "Edit case");
  return h(
    "div.entry",
    {},
    oneOfMany && h("div.row.corner", {}, !lesson.active && standing(lesson), change),
    facts({ Call: wrong, Error: error && prose(error), Fix: right || hint("None is known."), Reflection: reflection }),
  );
}

function receiptView({ action, run, tool, proposed, outcome, created_at }) {
  const differsFrom = (pairs) => (name, value) => pairs && new Map(pairs).get(name) !== value;
  const same = outcome?.tool === tool && `${outcome.args}` === `${proposed}`;
  const tone = outcome?.error == null ? "good" : "bad";
  const ending = outcome && badge(outcome.error == null ? "worked" : "failed", tone);
  return h(
    "div.entry",
    {},
    h("div.row", {}, badge(...ACTIONS[action]), h("span.hint", {}, time(created_at), " · run ", h("code", {}, run))),
    facts({
      Task: outcome?.task,
      Proposed: proposed && !same && call(tool, proposed, { marked: differsFrom(outcome?.args), tone: "bad" }),
      Called: outcome ? call(outcome.tool, outcome.args, { marked: differsFrom(proposed), tone }) : hint("Nothing."),
      Result: outcome && h("div.row.start", {}, ending, prose(outcome.error ?? outcome.output ?? "")),
    }),
  );
}

function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value);
  return h("dl", {}, given.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}
