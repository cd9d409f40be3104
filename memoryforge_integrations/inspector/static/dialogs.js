// Modal forms. The browser's own dialog traps the focus, closes on Escape and gives the focus back.

import { h, replace } from "./dom.js";
import { go, isCurrent, scope } from "./route.js";
import { failure, hint, notify } from "./widgets.js";

let fields = 0;

// Going elsewhere closes a dialog. The reload after an earlier, slow action must not.
addEventListener("hashchange", (event) => event.isTrusted && document.querySelector("dialog[open]")?.close());

export function field(label, control, help) {
  control.id = `field-${++fields}`;
  const note = help && h("small", { id: `${control.id}-help` }, help);
  if (note) control.setAttribute("aria-describedby", note.id);
  return h("div.field", {}, h("label", { for: control.id }, label), control, note);
}

export function jsonBox(name, text, placeholder) {
  return h("textarea.json", { name, rows: text.length > 100 ? 5 : 2, spellcheck: "false", placeholder }, text);
}

export function choice(attributes, options, chosen) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, Object.entries(options).map(option));
}

// A form acts where it was opened, and says so. `submit` gets its values and that namespace and branch.
// It returns an element to show in the open dialog, or a `notice` and the address `to` go to.
export function ask({ title, body, action, danger = false, cancel = "Cancel", where = scope(), version = "branch", submit }) {
  const outcome = h("div", { "aria-live": "polite" });
  const confirm = h(danger ? "button.danger" : "button.primary", {}, action);
  const dismiss = h("button", { type: "button", autofocus: danger, onclick: () => dialog.close() }, cancel);
  const branch = where.branch ? [`, ${version} `, h("b", {}, where.branch)] : ", every branch and snapshot";
  const top = h("div", {}, h("h2", {}, title), hint("Namespace ", h("b", {}, where.namespace), branch));
  const form = h("form", {}, top, body, outcome, h("div.actions", {}, dismiss, confirm));
  const dialog = h("dialog", { "aria-label": title }, form);
  const opened = scope();
  const setBusy = (isBusy) => {
    form.ariaBusy = isBusy ? "true" : null;
    dismiss.disabled = isBusy;
  };
  // A request that was sent cannot be taken back. If the dialog is closed meanwhile, a failure reopens it.
  dialog.oncancel = (event) => form.ariaBusy && event.preventDefault();
  dialog.onclose = () => form.ariaBusy || dialog.open || dialog.remove();
  form.addEventListener("input", () => outcome.replaceChildren()); // It was the answer to other values.
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    setBusy(true);
    const result = await submit(Object.fromEntries(new FormData(form)), where).catch((error) => failure(error));
    setBusy(false);
    if (result instanceof Element) {
      if (!dialog.open) dialog.showModal();
      replace(outcome, result).scrollIntoView({ block: "nearest" });
      return;
    }
    const wasOpen = dialog.open;
    dialog.close();
    dialog.remove();
    if (result?.notice) notify(isCurrent(opened) ? result.notice : `In “${where.namespace}”: ${result.notice}`);
    if (result) go((wasOpen && result.to) || location.hash);
  };
  document.body.append(dialog);
  dialog.showModal();
  return { form, confirm };
}

export const lines = (text) => text.split("\n").filter((line) => line.trim());
