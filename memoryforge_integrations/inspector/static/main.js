// Starts the page, and shows the panel that the address names.

import { get } from "./api.js";
import { branches } from "./branches.js";
import { demo } from "./demo.js";
import { h } from "./dom.js";
import { lessons } from "./lessons.js";
import { memories } from "./memories.js";
import { defaults, freshLink, route } from "./route.js";
import { showVersions, startPickers } from "./pickers.js";
import { startSqlDrawer } from "./sql.js";
import { load } from "./widgets.js";

const PANELS = { lessons, memories, branches, demo };
const main = document.querySelector("main");
let server;

async function panel() {
  if (!server) {
    server = await get("start");
    Object.assign(defaults, { namespace: server.namespace, branch: server.branch });
  }
  const here = route();
  const name = Object.hasOwn(PANELS, here.panel) ? here.panel : "lessons";
  for (const tab of document.querySelectorAll("[data-panel]")) {
    tab.href = freshLink({ panel: tab.dataset.panel });
    tab.ariaCurrent = tab.dataset.panel === name ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.textContent} · ${here.namespace} · MemoryForge`;
  }
  const versions = await get("versions");
  showVersions(versions);
  const readOnly = versions.snapshots.includes(here.branch);
  return [
    readOnly && h("p.banner", {}, `“${here.branch}” is a snapshot, so it is read-only. Fork it to make changes.`),
    await PANELS[name](here, { server, versions, readOnly }),
    h("p.hint", {}, "Database: ", h("code", {}, server.database)),
  ];
}

startPickers();
startSqlDrawer();
addEventListener("hashchange", () => load(main, panel));
load(main, panel);
