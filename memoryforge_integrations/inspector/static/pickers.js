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
  namespace.onchange = () => namespace.value && go(freshLink({ namespace: namespace.value, branch: "main" }));
  branch.onchange = () => go(link({ branch: branch.value, id: "", page: "", compare: "" }));
}

export function showVersions({ branches, snapshots }) {
  const group = (label, names) =>
    names.length > 0 && h("optgroup", { label }, names.map((value) => h("option", { value }, value)));
  replace(branch, group("Branches", branches), group("Snapshots", snapshots.toReversed()));
  branch.value = route().branch;
  namespace.placeholder = route().namespace;
  if (document.activeElement !== namespace) namespace.value = route().namespace;
}

async function suggest() {
  try {
    const names = await get("namespaces", { query: namespace.value });
    replace(document.getElementById("namespaces"), names.map((value) => h("option", { value })));
  } catch (error) {
    notify(error.message);
  }
}
