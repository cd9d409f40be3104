// The Branches panel: the branches and snapshots of a namespace, and what differs between two.

import { get } from "./api.js";
import { create, deleteVersion, merge, rollBack, summary } from "./branch-forms.js";
import { h } from "./dom.js";
import { asJson, percent, prose } from "./format.js";
import { freshLink, go } from "./route.js";
import { badge, empty, heading, hint, load, pager, table } from "./widgets.js";

const NAMES_PER_PAGE = 10;
const TONES = { added: "good", changed: "warn", removed: "bad" };

export async function branches({ branch, compare }, { versions, readOnly }) {
  const actions = (name, isSnapshot) => {
    if (name === branch) return null;
    const button = (label, onclick, disabled) =>
      h("button.link", { id: `${label} ${name}`, "aria-label": `${label} ${name}`, onclick, disabled }, label);
    return h(
      "div.actions",
      {},
      button("Switch", () => go(freshLink({ branch: name }))),
      button("Diff", () => go(freshLink({ compare: name }))),
      button("Merge", () => merge(name, branch), readOnly),
      isSnapshot && button("Roll back", () => rollBack(name, branch), readOnly),
      button("Delete", () => deleteVersion(name), name === "main"),
    );
  };
  const list = (title, names, isSnapshot) => {
    const card = h("section.card", { "aria-label": title });
    const turnTo = (page) =>
      load(card, async () => {
        if (!names.length) return empty("No snapshots yet", hint("Take one before a risky change, to roll back to."));
        const items = names.slice(page * NAMES_PER_PAGE, (page + 1) * NAMES_PER_PAGE);
        const label = (name) => h("div.row", {}, h("b", {}, name), name === branch && badge("current", "info"));
        const rows = items.map((name) => [label(name), actions(name, isSnapshot)]);
        return [table([title, ""], rows), pager(title, { items, page, size: NAMES_PER_PAGE, total: names.length }, turnTo)];
      });
    turnTo(0);
    return card;
  };
  return [
    heading(
      "Branches",
      "Try a change on a fork, compare, then merge it or roll back.",
      h("button", { id: "snapshot", onclick: () => create("snapshot", branch) }, "Take a snapshot"),
      h("button.primary", { id: "fork", onclick: () => create("fork", branch) }, "Fork"),
    ),
    h("div.pair", {}, list("Branches", versions.branches, false), list("Snapshots", versions.snapshots.toReversed(), true)),
    compare && diff(branch, compare),
  ];
}

function diff(branch, name) {
  const card = h("section.card.diff", { "aria-label": "Diff" });
  const turnTo = (page) =>
    load(card, async () => {
      const found = await get("branches/diff", { name, page });
      if (!found.total) return empty("No differences", hint(`“${branch}” and “${name}” hold the same memories and lessons.`));
      const rows = found.items.map(({ change, here, there }) => [badge(change, TONES[change]), side(here), side(there)]);
      return [
        h("div.padded", {}, h("h2", {}, `From “${branch}” to “${name}”`), hint(summary(found.counts))),
        table(["Change", branch, name], rows),
        pager("changes", found, turnTo),
      ];
    });
  turnTo(0);
  return card;
}

function side(memory) {
  if (!memory) return hint("—");
  const { id, kind, text, steps, metadata, confidence, expires_at } = memory;
  const notes = [kind === "failure" ? "lesson" : kind, id, `confidence ${percent(confidence)}`, asJson(metadata)];
  if (expires_at) notes.push(`expires ${new Date(expires_at).toLocaleString()}`);
  return [prose([text, ...steps].join("\n")), prose(notes.filter(Boolean).join(" · "), "hint")];
}
