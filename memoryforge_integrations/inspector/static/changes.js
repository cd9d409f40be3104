// The memories that differ between two versions, side by side.

import { asJson, number, percent, prose } from "./format.js";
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
  if (!memory) return hint("—");
  const { id, kind, text, steps, metadata, confidence, expires_at, pinned, valid_until } = memory;
  const notes = [kind === "failure" ? "lesson" : kind, id, `confidence ${percent(confidence)}`, asJson(metadata)];
  notes.push(pinned && "pinned", valid_until && "ended");
  if (expires_at) notes.push(`expires ${new Date(expires_at).toLocaleString()}`);
  return [prose([text, ...steps].join("\n")), prose(notes.filter(Boolean).join(" · "), "hint")];
}
