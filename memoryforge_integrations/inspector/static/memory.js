// One memory: what it says, its links, and its history.

import { get, post } from "./api.js";
import { h } from "./dom.js";
import { percent, prose, time } from "./format.js";
import { deleteMemory, editMemory, linkMemory, unlink } from "./memory-forms.js";
import { go, link, reload } from "./route.js";
import { badge, failure, heading, hint, notify } from "./widgets.js";

export const stepsOf = ({ steps }) => steps.length > 0 && h("ol", {}, steps.map((step) => h("li", {}, step)));

export function notesOf(memory) {
  return h(
    "div.row.hint.wrap",
    {},
    memory.pinned && badge("pinned", "info"),
    h("code", {}, memory.id),
    h("span", {}, `confidence ${percent(memory.confidence)}`),
    memory.expires_at && h("span", {}, "expires ", time(memory.expires_at)),
    memory.metadata.map(([name, value]) => h("code.tag", { title: value }, `${name}: ${value}`)),
  );
}

export async function memoryView(id, readOnly) {
  const back = h("a", { href: link({ id: "" }) }, "‹ All memories");
  const found = await get("memories/one", { id }).catch((error) => error);
  if (found instanceof Error) return [back, failure(found)];
  const { memory, history, links } = found;
  const isFixed = readOnly || Boolean(memory.valid_until);
  const action = (label, onclick, disabled = isFixed) => h("button", { id: label, disabled, onclick }, label);
  const pin = () => post("memories/pin", { id, pinned: !memory.pinned }).then(reload, (error) => notify(error.message));
  const actions = [
    action("Edit", () => editMemory(memory)),
    action("Link", () => linkMemory(memory)),
    h("button", { id: "pin", disabled: isFixed, onclick: pin }, memory.pinned ? "Unpin" : "Pin"),
    action("Delete", () => deleteMemory(memory, () => go(link({ id: "" }))), readOnly),
  ];
  return [
    heading("Memory", back, actions),
    h(
      "article.card.lesson",
      { "aria-label": "Memory" },
      h("div.row", {}, badge(memory.kind), memory.valid_until && badge("ended", "warn"), h("span.hint", {}, time(memory.created_at))),
      h("p.prose.large", {}, memory.text),
      stepsOf(memory),
      notesOf(memory),
      h("h3", {}, "Links"),
      links.length ? links.map((each) => linkView(each, memory, readOnly)) : hint("It has none."),
      h("h3", {}, "History"),
      history.length > 1 ? h("ol.steps", {}, history.map((each) => version(each, id))) : hint("It has no other version."),
    ),
  ];
}

function linkView(edge, memory, readOnly) {
  const [outward, relation] = [edge.source === memory.id, h("b", {}, edge.relation)];
  const href = link({ id: edge.other.id, panel: edge.other.kind === "failure" ? "lessons" : "memories" });
  const remove = h("button.link", { disabled: readOnly, onclick: () => unlink(edge) }, "Unlink");
  return h(
    "div.entry",
    {},
    h("div.row.corner", {}, remove),
    hint(outward ? ["this → ", relation, " → that"] : ["that → ", relation, " → this"]),
    h("a.clamp", { href }, edge.other.text),
  );
}

function version({ id, text, created_at, first_created_at, valid_until }, shown) {
  const open = id !== shown && [" · ", h("a", { href: link({ id }) }, "Open")];
  const until = valid_until ? [" until ", time(valid_until)] : [" ", badge("holds now", "good")];
  return h("li", {}, prose(text), hint("From ", time(first_created_at ?? created_at), until, open));
}
