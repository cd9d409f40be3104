// The Branches panel: the branches and snapshots of a namespace, and what differs between two.

import { get } from "./api.js";
import { create, deleteVersion, merge, rollBack } from "./branch-forms.js";
import { changes, summary } from "./changes.js";
import { h } from "./dom.js";
import { breakable, time } from "./format.js";
import { freshLink, go } from "./route.js";
import { badge, empty, heading, hint, load, pager, table } from "./widgets.js";

const NAMES_PER_PAGE = 10;

export async function branches({ branch, compare }, { versions, readOnly }) {
  const actions = (version) => {
    const { name, is_snapshot } = version;
    if (name === branch) return null;
    const button = (label, onclick, disabled) =>
      h("button.link", { id: `${label} ${name}`, "aria-label": `${label} ${name}`, onclick, disabled }, label);
    return h(
      "div.actions",
      {},
      button("Switch", () => go(freshLink({ branch: name }))),
      button("Diff", () => go(freshLink({ compare: name }))),
      button("Merge", () => merge(name, branch), readOnly),
      is_snapshot && button("Roll back", () => rollBack(version, branch), readOnly),
      button("Delete", () => deleteVersion(version), name === "main"),
    );
  };
  const list = (title, names) => {
    const card = h("section.card.stacked", { "aria-label": title });
    const turnTo = (page) =>
      load(card, async () => {
        if (!names.length) return empty("No snapshots yet", hint("Take one before a risky change, to roll back to."));
        const items = names.slice(page * NAMES_PER_PAGE, (page + 1) * NAMES_PER_PAGE);
        const label = ({ name, is_snapshot, parent, created_at }) => [
          h("div.row", {}, h("b", {}, breakable(name)), name === branch && badge("current", "info")),
          parent && hint(`${is_snapshot ? "of" : "from"} “${parent}” · `, time(created_at)),
        ];
        const rows = items.map((version) => [label(version), actions(version)]);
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
    h("div.pair", {}, list("Branches", versions.branches), list("Snapshots", versions.snapshots.toReversed())),
    compare && diff(branch, compare),
  ];
}

function diff(branch, name) {
  const card = h("section.card.diff", { "aria-label": "Diff" });
  const turnTo = (page) =>
    load(card, async () => {
      const found = await get("branches/diff", { name, page });
      if (!found.total) return empty("No differences", hint(`“${branch}” and “${name}” hold the same memories and lessons.`));
      const about = hint(summary(found.counts), ". A merge applies only the other side's changes, and previews them.");
      return [h("div.padded", {}, h("h2", {}, `From “${branch}” to “${name}”`), about), changes(found, [branch, name], turnTo)];
    });
  turnTo(0);
  return card;
}
