// Creating, merging, rolling back and deleting versions.

import { get, post, remove } from "./api.js";
import { changes, summary } from "./changes.js";
import { ask, choice, field } from "./dialogs.js";
import { h } from "./dom.js";
import { plural, time } from "./format.js";
import { freshLink, scope } from "./route.js";
import { hint, load } from "./widgets.js";

const done = (notice, changes = {}) => ({ notice, to: freshLink(changes) });

export function create(what, branch) {
  const isFork = what === "fork";
  ask({
    title: isFork ? `Fork “${branch}”` : `Take a snapshot of “${branch}”`,
    body: [hint("Nothing is copied, however large the memory is."), field("Name", h("input", { name: "name", required: true }))],
    action: isFork ? "Fork" : "Take snapshot",
    async submit({ name }, where) {
      await post(`branches/${what}`, { ...where, name });
      return isFork ? done(`Forked “${name}”.`, { branch: name }) : done(`Took the snapshot “${name}”.`);
    },
  });
}

function previewOf(found, branch, columns, turnTo) {
  if (!found.total) return hint(`No memory or lesson of “${branch}” will change.`);
  const conflicts = found.counts.conflict;
  const about = conflicts
    ? h("p.banner", {}, `Both have changed ${plural(conflicts, "memory", "memories")}. Choose above whose to keep.`)
    : h("p", {}, `In “${branch}”: ${summary(found.counts)}.`);
  return [about, changes(found, columns, turnTo)];
}

export function merge(name, branch) {
  const rules = { error: "Stop, and change nothing", ours: `Keep that of “${branch}”`, theirs: `Take that of “${name}”` };
  const preview = h("section.diff", { "aria-label": "Preview" });
  const rule = choice({ name: "on_conflict", onchange: () => turnTo(0) }, rules);
  const where = scope();
  const dryRun = (on_conflict, page) => get("branches/merge", { ...where, name, on_conflict, page });
  let losses; // Stands for what the preview said would be changed or removed.
  const turnTo = async (page) => {
    confirm.disabled = true;
    await load(preview, async () => {
      const on_conflict = rule.value;
      const found = await dryRun(on_conflict, page);
      if (on_conflict === rule.value) [confirm.disabled, losses] = [Boolean(found.counts.conflict), found.losses];
      return previewOf(found, branch, [branch, name], turnTo);
    });
  };
  const { confirm } = ask({
    title: `Merge “${name}” into “${branch}”?`,
    body: [field("If both changed a memory", rule), preview],
    action: "Merge",
    danger: true,
    async submit({ on_conflict }) {
      if ((await dryRun(on_conflict)).losses !== losses) {
        await turnTo(0);
        return h("p.banner", {}, "Nothing was merged, as a branch has changed since the preview. Check the new one above.");
      }
      return done(`Merged: ${summary(await post("branches/merge", { ...where, name, on_conflict }))}.`);
    },
  });
  turnTo(0);
}

export function rollBack({ name, parent, created_at }, branch) {
  const where = scope();
  const preview = h("section.diff", { "aria-label": "Preview" });
  const turnTo = (page) =>
    load(preview, async () => {
      const found = await get("branches/rollback", { ...where, name, page });
      confirm.disabled = false;
      return previewOf(found, branch, ["Now", "After the rollback"], turnTo);
    });
  const { confirm } = ask({
    title: `Roll “${branch}” back to “${name}”?`,
    body: [
      h("p", {}, `The snapshot was taken of “${parent}” on `, time(created_at), "."),
      parent !== branch && h("p.banner", {}, `That is another branch. “${branch}” will hold what “${parent}” held then.`),
      h("p", {}, "Runs, feedback and the lessons' counts go back too. A new snapshot lets you undo it all."),
      preview,
    ],
    action: "Roll back",
    danger: true,
    async submit() {
      const { undo } = await post("branches/rollback", { ...where, name });
      return done(`Rolled back. To undo it, roll back to “${undo}”.`);
    },
  });
  confirm.disabled = true;
  turnTo(0);
}

export function deleteVersion({ name, is_snapshot, parent, created_at }) {
  ask({
    title: `Delete “${name}”?`,
    where: { ...scope(), branch: name },
    version: is_snapshot ? "snapshot" : "branch",
    body: [
      h("p", {}, `It was ${is_snapshot ? "taken of" : "forked from"} “${parent}” on `, time(created_at), "."),
      h("p", {}, "Whatever only it holds is lost. This cannot be undone."),
    ],
    action: "Delete",
    danger: true,
    async submit(_, { namespace }) {
      await remove("branches", { namespace, branch: "main", name });
      return done(`Deleted “${name}”.`);
    },
  });
}
