// The memories that differ between two versions, side by side.

import { h } from "./dom.js";
import { asJson, breakable, headline, number, percent, plural, prose } from "./format.js";
import { standing } from "./lesson.js";
import { badge, hint, pager, table } from "./widgets.js";

const TONES = { added: "good", changed: "warn", removed: "bad", conflict: "bad" };

export function summary(counts) {
  const some = Object.entries(counts).filter(([, count]) => count);
  return some.map(([change, count]) => `${number(count)} ${change}`).join(", ") || "no memory or lesson changed";
}

export function changes(found, names, turnTo) {
  const rows = found.items.map(({ change, here, there }) => [badge(change, TONES[change]), side(here), side(there)]);
  return [table(["Change", ...names], rows), pager("changes", found, turnTo)];
}

function side(memory) {
  if (!memory) return h("p.hint.absent", {}, "—");
  if (memory.cases?.length) return lessonSide(memory);
  const { id, kind, text, steps, metadata, confidence, expires_at, pinned, valid_until } = memory;
  const notes = [kind, id, `confidence ${percent(confidence)}`, asJson(metadata)];
  notes.push(pinned && "pinned", valid_until && "ended");
  if (expires_at) notes.push(`expires ${new Date(expires_at).toLocaleString()}`);
  return [prose([text, ...steps].join("\n")), prose(notes.filter(Boolean).join(" · "), "hint")];
}

function lessonSide({ id, cases, confidence }) {
  const active = cases.filter((each) => each.active);
  const current = active.length ? active : cases;
  const [lesson] = current;
  const rules = [...new Set(current.map(({ told }) => told).filter(Boolean))];
  const fixed = current.filter(({ fix }) => fix).length;
  const notes = [plural(lesson.failures, "failure"), `${plural(current.length, "case")}, ${fixed} with a fix`, `confidence ${percent(confidence)}`, id];
  return [
    h("div.row.wrap", {}, h("b", {}, breakable(lesson.tool)), standing(lesson)),
    rules.length ? rules.map((rule) => prose(rule)) : h("p.clamp", {}, `No rule yet, for: ${headline(lesson.error)}`),
    hint(notes.join(" · ")),
  ];
}
