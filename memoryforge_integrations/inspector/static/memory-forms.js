// Adding and deleting a memory.

import { post, remove } from "./api.js";
import { ask, choice, field, jsonBox } from "./dialogs.js";
import { h } from "./dom.js";
import { prose } from "./format.js";
import { freshLink, go } from "./route.js";
import { notify } from "./widgets.js";

export const KINDS = { semantic: "Semantic (a fact)", episodic: "Episodic (an event)", procedural: "Procedural (steps)" };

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
    async submit(form) {
      const lines = steps.hidden ? [] : form.steps.split("\n").filter((line) => line.trim());
      await post("memories", {}, { ...form, steps: lines, ttl: Number(form.ttl) || null });
      notify("The memory is added.");
      go(freshLink({}));
    },
  });
}

export function deleteMemory({ id, text }, refresh) {
  ask({
    title: "Delete this memory?",
    body: [h("div.entry", {}, prose(text)), h("p", {}, "It leaves this branch, with its links. Snapshots keep their copy.")],
    action: "Delete",
    danger: true,
    async submit() {
      await remove("memories", { id });
      notify("The memory is deleted.");
      refresh();
    },
  });
}
