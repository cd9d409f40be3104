// Adding, editing, linking and deleting a memory, and erasing a user.

import { get, post, remove } from "./api.js";
import { ask, choice, field, jsonBox, lines } from "./dialogs.js";
import { h } from "./dom.js";
import { asJson, plural, prose } from "./format.js";
import { freshLink, isCurrent, scope } from "./route.js";
import { hint, load, notify } from "./widgets.js";

export const KINDS = { semantic: "Semantic (a fact)", episodic: "Episodic (an event)", procedural: "Procedural (steps)" };

const LINK_CHOICES = 5;
const LIFETIMES = { "": "Never", 3600: "In an hour", 86400: "In a day", 2592000: "In 30 days" };

export function addMemory() {
  const steps = field("Steps", h("textarea", { name: "steps", rows: 3 }), "One on each line.");
  steps.hidden = true;
  const onchange = (event) => (steps.hidden = event.target.value !== "procedural");
  ask({
    title: "Add a memory",
    body: [
      field("Text", h("textarea", { name: "text", required: true, rows: 3 })),
      field("Kind", choice({ name: "kind", onchange }, KINDS)),
      steps,
      field("Metadata", jsonBox("metadata", "", '{"team": "red"}'), "Optional: a JSON object to filter on."),
      field("Id", h("input", { name: "id" }), "Optional."),
      field("Expires", choice({ name: "ttl" }, LIFETIMES, "")),
    ],
    action: "Add",
    async submit(form, where) {
      await post("memories", where, { ...form, steps: steps.hidden ? [] : lines(form.steps), ttl: Number(form.ttl) || null });
      return { notice: "The memory is added.", to: freshLink({}) };
    },
  });
}

export function editMemory({ id, text, kind, steps, metadata }) {
  const reasons = { corrected: "Was wrong: overwrite it", changed: "Was true: keep it as history" };
  const [textBox, stepsBox] = [text, steps.join("\n")].map((value) => h("textarea", { rows: 4 }, value));
  // A box changes line breaks, so what was not touched is sent as it was.
  const isTouched = (box) => box.value !== box.defaultValue.replace(/\r\n?/g, "\n");
  textBox.required = true;
  ask({
    title: "Edit the memory",
    body: [
      field("Text", textBox),
      kind === "procedural" && field("Steps", stepsBox, "One on each line."),
      field("Metadata", jsonBox("metadata", asJson(metadata), '{"team": "red"}')),
      kind !== "episodic" && field("The old text", choice({ name: "reason" }, reasons, "changed")),
    ],
    action: "Save",
    async submit(form, where) {
      const said = { text: isTouched(textBox) ? textBox.value : text, steps: isTouched(stepsBox) ? lines(stepsBox.value) : steps };
      const was = [text, steps, metadata];
      await post("memories/edit", where, { ...form, ...said, id, was, keep_history: form.reason === "changed" });
      return { notice: "The memory is saved." };
    },
  });
}

export function linkMemory({ id, text }) {
  const matches = h("div.stack", { role: "radiogroup", "aria-label": "The other memory" });
  const option = ({ memory }) =>
    h("label.row", {}, h("input", { type: "radio", name: "target", value: memory.id }), h("span.clamp", {}, memory.text));
  const find = (query) =>
    load(matches, async () => {
      const { items } = await (query.trim() ? get("memories/search", { query, mode: "text" }) : get("memories"));
      const others = items.filter(({ memory }) => memory.id !== id).slice(0, LINK_CHOICES);
      return others.length ? others.map(option) : hint("No other memory matches.");
    });
  ask({
    title: "Link the memory",
    body: [
      h("div.entry", {}, prose(text)),
      field("Relation", h("input", { name: "relation", required: true, autofocus: true, placeholder: "caused_by" })),
      field("To", h("input", { type: "search", placeholder: "Find by keywords", oninput: (event) => find(event.target.value) })),
      matches,
    ],
    action: "Link",
    async submit(form, where) {
      if (!form.target) throw new Error("Choose the memory to link to.");
      await post("memories/link", where, { ...form, source: id });
      return { notice: "The memories are linked." };
    },
  });
  find("");
}

export function unlink({ source, target, relation, other }) {
  ask({
    title: `Remove the link “${relation}”?`,
    body: [h("div.entry", {}, prose(other.text)), h("p", {}, "Both memories stay.")],
    action: "Unlink",
    danger: true,
    async submit(_, where) {
      await post("memories/unlink", where, { source, target, relation });
      return { notice: "The link is removed." };
    },
  });
}

export function deleteMemory({ id, text }, refresh) {
  const more = h("div.stack");
  const { confirm } = ask({
    title: "Delete this memory?",
    body: [h("div.entry", {}, prose(text)), h("p", {}, "It leaves this branch, with its links. Snapshots keep their copy."), more],
    action: "Delete",
    danger: true,
    async submit(_, where) {
      await remove("memories", { ...where, id });
      notify(isCurrent(where) ? "The memory is deleted." : `In “${where.namespace}”: The memory is deleted.`);
      if (isCurrent(where)) refresh();
    },
  });
  confirm.disabled = true;
  load(more, async () => consequences(await get("memories/one", { id }).finally(() => (confirm.disabled = false))));
}

// A conversation's turns and the facts drawn from them are forgotten together.
function consequences({ memory, history, deleted_with_it, links }) {
  const drawn = links.filter(({ relation }) => relation === "drawn_from");
  const facts = drawn.filter(({ target }) => target === memory.id);
  const others = history.length - 1 - deleted_with_it.length;
  return [
    facts.map(({ other }) => h("p.banner", {}, `A fact that was drawn from it is deleted too: “${other.text}”`)),
    drawn.length > facts.length && h("p.banner", {}, "The sentences that said it are struck from the stored conversation too."),
    deleted_with_it.map((text) => prose(`An earlier version is deleted too: “${text}”`, "banner")),
    others > 0 && h("p.banner", {}, `Its history stays stored: ${plural(others, "other version")}. Each can be deleted from its own page.`),
  ];
}

// The first press names what will be erased, and the second erases it. A change between them starts over.
export function eraseUser() {
  let named;
  const { form, confirm } = ask({
    title: "Erase a user",
    where: { namespace: scope().namespace },
    body: [
      h("p", {}, "Their calls, turns, facts and feedback are erased for good. Rules that hold nothing of theirs stay."),
      field("User", h("input", { name: "user", required: true, autofocus: true }), "Exactly as your program gives it to user=."),
    ],
    action: "Continue",
    danger: true,
    async submit({ user }, { namespace }) {
      const where = { namespace, branch: "main" };
      if (named !== user) {
        const { own_namespace } = await post("memories/erase/preview", where, { user });
        named = user;
        confirm.textContent = "Erase";
        const also = own_namespace && `, and so is the whole namespace “${own_namespace}”`;
        return h("p.banner", {}, `“${user}” is about to be erased from “${namespace}”`, also, ". No rollback undoes this.");
      }
      const { erased } = await post("memories/erase", where, { user });
      if (!erased) return h("p.banner", {}, `Nothing is stored for “${user}”. Check the spelling, capitals and spaces.`);
      return { notice: `Erased “${user}”: ${plural(erased, "record")}.` };
    },
  });
  form.onkeydown = (event) => void (event.repeat && event.key === "Enter" && event.preventDefault()); // Held down, it is one press.
  form.oninput = () => {
    named = null;
    confirm.textContent = "Continue";
  };
}
