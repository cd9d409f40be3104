// The namespace and branch pickers in the header.

import { get } from "./api.js";
import { h, replace } from "./dom.js";
import { freshLink, go, link, route } from "./route.js";
import { notify } from "./widgets.js";

const namespace = document.getElementById("namespace");
const branch = document.getElementById("branch");
const TYPING_PAUSE_MS = 150;

export function startPickers() {
  let timer;
  // A browser suggests only what matches the box, so it is emptied to offer every namespace.
  namespace.onfocus = () => {
    namespace.value = "";
    suggest();
  };
  namespace.onblur = () => (namespace.value = route().namespace);
  namespace.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(suggest, TYPING_PAUSE_MS);
  };
  namespace.onchange = () => {
    const typed = namespace.value;
    if (typed && typed !== route().namespace) go(freshLink({ namespace: typed, branch: "main" }));
  };
  branch.onchange = () => go(link({ branch: branch.value, id: "", page: "", compare: "" }));
}

export function showScope() {
  namespace.value = namespace.placeholder = route().namespace;
  replace(branch, h("option", {}, route().branch));
}

export function showVersions({ branches, snapshots }) {
  const group = (label, versions) =>
    versions.length > 0 && h("optgroup", { label }, versions.map(({ name }) => h("option", { value: name }, name)));
  replace(branch, group("Branches", branches), group("Snapshots", snapshots.toReversed()));
  branch.value = route().branch;
  if (!branch.value) branch.append(h("option", { selected: true, disabled: true }, route().branch));
}

async function suggest() {
  try {
    const names = await get("namespaces", { query: namespace.value });
    replace(document.getElementById("namespaces"), names.map((value) => h("option", { value })));
  } catch (error) {
    notify(error.message);
  }
}
