// Starts the page, and shows the panel that the address names.

import { get } from "./api.js";
import { branches } from "./branches.js";
import { demo } from "./demo.js";
import { h } from "./dom.js";
import { lessons } from "./lessons.js";
import { memories } from "./memories.js";
import { overview } from "./overview.js";
import { showScope, showVersions, startPickers } from "./pickers.js";
import { defaults, freshLink, isCurrent, route } from "./route.js";
import { runs } from "./runs.js";
import { startSqlDrawer } from "./sql.js";
import { empty, hint, load } from "./widgets.js";

const PANELS = { overview, lessons, runs, memories, branches, demo };
const main = document.querySelector("main");
let server;
let shown = {};

async function panel() {
  if (!server) {
    server = await get("start");
    Object.assign(defaults, { namespace: server.namespace, branch: server.branch });
    showScope();
  }
  const here = route();
  const name = Object.hasOwn(PANELS, here.panel) ? here.panel : defaults.panel;
  for (const tab of document.querySelectorAll("[data-panel]")) {
    tab.href = freshLink({ panel: tab.dataset.panel });
    tab.ariaCurrent = tab.dataset.panel === name ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.textContent} · ${here.namespace} · MemoryForge`;
  }
  const versions = await get("versions");
  if (isCurrent(here)) showVersions(versions);
  if (![...versions.branches, ...versions.snapshots].some(({ name }) => name === here.branch)) return unknownBranch(here);
  const readOnly = versions.snapshots.some(({ name }) => name === here.branch);
  return [
    versions.meant.length > 0 && name !== "demo" && unknownNamespace(here.namespace, versions.meant),
    readOnly && h("p.banner", {}, `“${here.branch}” is a snapshot, so it is read-only. Fork it to make changes.`),
    await PANELS[name](here, { server, versions, readOnly }),
    h("p.hint", {}, "Database: ", h("code", {}, server.database)),
  ];
}

function unknownNamespace(name, meant) {
  const offer = (namespace, n) => [n > 0 && " or ", h("a", { href: freshLink({ namespace, branch: "main" }) }, namespace)];
  return h("p.banner", {}, `Nothing is stored in the namespace “${name}”. Did you mean `, meant.map(offer), "?");
}

function unknownBranch({ namespace, branch }) {
  const about = hint("It may have been deleted. ", h("a", { href: freshLink({ branch: "main" }) }, "Go to main"));
  return h("div.card", {}, empty(`“${namespace}” has no branch or snapshot “${branch}”`, about));
}

async function show() {
  const before = shown;
  shown = route();
  // What belongs to another namespace or branch must never stand under this header.
  if (server && !isCurrent(before)) {
    main.replaceChildren();
    showScope();
  }
  await load(main, panel);
  shown = route();
  if (shown.id !== before.id || shown.panel !== before.panel) scrollTo(0, 0);
  const chosen = main.querySelector(".list [aria-current]");
  if (chosen) chosen.closest("ul").scrollTop = chosen.offsetTop - chosen.closest("ul").clientHeight / 2;
}

startPickers();
startSqlDrawer();
addEventListener("hashchange", show);
show();
