// Creating, merging, rolling back and deleting versions.

import { post, remove } from "./api.js";
import { ask, choice, field } from "./dialogs.js";
import { h } from "./dom.js";
import { number } from "./format.js";
import { freshLink, go } from "./route.js";
import { hint, notify } from "./widgets.js";

export function summary(counts) {
  return Object.entries(counts).map(([change, count]) => `${number(count)} ${change}`).join(", ");
}

function done(message, changes = {}) {
  notify(message);
  go(freshLink(changes));
}

export function create(what, branch) {
  const isFork = what === "fork";
  ask({
    title: isFork ? `Fork “${branch}”` : `Take a snapshot of “${branch}”`,
    body: [hint("Nothing is copied, however large the memory is."), field("Name", h("input", { name: "name", required: true }))],
    action: isFork ? "Fork" : "Take snapshot",
    async submit({ name }) {
      await post(`branches/${what}`, { name });
      if (isFork) done(`You are now on “${name}”.`, { branch: name });
      else done(`Took the snapshot “${name}”.`);
    },
  });
}

export function merge(name, branch) {
  const rules = { error: "Stop, and change nothing", ours: `Keep that of “${branch}”`, theirs: `Take that of “${name}”` };
  ask({
    title: `Merge “${name}” into “${branch}”?`,
    body: [
      h("p", {}, `What “${name}” added, changed and deleted since the two parted is applied to “${branch}”.`),
      field("If both changed a memory", choice({ name: "on_conflict" }, rules)),
    ],
    action: "Merge",
    danger: true,
    submit: async (form) => done(`Merged: ${summary(await post("branches/merge", { name, ...form }))}.`),
  });
}

export function rollBack(name, branch) {
  ask({
    title: `Roll “${branch}” back to “${name}”?`,
    body: h("p", {}, "Its agents lose every later memory and lesson at once. A new snapshot lets you undo this."),
    action: "Roll back",
    danger: true,
    async submit() {
      const { undo } = await post("branches/rollback", { name });
      done(`Rolled back. To undo it, roll back to “${undo}”.`);
    },
  });
}

export function deleteVersion(name) {
  ask({
    title: `Delete “${name}”?`,
    body: h("p", {}, "Whatever only it holds is lost. This cannot be undone."),
    action: "Delete",
    danger: true,
    async submit() {
      await remove("branches", { name });
      done(`Deleted “${name}”.`);
    },
  });
}
