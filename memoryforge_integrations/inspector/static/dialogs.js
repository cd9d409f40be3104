// Modal forms. The browser's own dialog traps the focus, closes on Escape and gives the focus back.

import { h, replace } from "./dom.js";
import { failure } from "./widgets.js";

let fields = 0;

// Back may lead to another namespace or branch, where the form must not be sent.
addEventListener("hashchange", () => document.querySelector("dialog")?.close());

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

// `submit` gets the form's values. If it returns an element, that is shown and the dialog stays open.
export function ask({ title, body, action, danger = false, cancel = "Cancel", submit }) {
  const outcome = h("div", { "aria-live": "polite" });
  const confirm = h(danger ? "button.danger" : "button.primary", {}, action);
  const dismiss = h("button", { type: "button", autofocus: danger, onclick: () => dialog.close() }, cancel);
  const form = h("form", {}, h("h2", {}, title), body, outcome, h("div.actions", {}, dismiss, confirm));
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.hasAttribute("aria-busy")) return;
    form.setAttribute("aria-busy", "true");
    const shown = await submit(Object.fromEntries(new FormData(form))).catch((error) => failure(error));
    form.removeAttribute("aria-busy");
    if (shown instanceof Element) replace(outcome, shown);
    else dialog.close();
  };
  document.body.append(dialog);
  dialog.showModal();
}
