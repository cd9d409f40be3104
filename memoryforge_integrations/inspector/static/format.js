// How numbers, times and arguments are written.

import { h } from "./dom.js";

const LONG_TEXT = 400;
const KEPT_ENDING = 150;

export const number = (value) => value.toLocaleString("en");
export const plural = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const percent = (share) => `${Math.round(share * 100)}%`;

export function time(instant, withSeconds = false) {
  const style = { dateStyle: "medium", timeStyle: withSeconds ? "medium" : "short" };
  const text = new Date(instant).toLocaleString(undefined, style);
  return h("time", { datetime: instant, title: instant }, text);
}

// The server sends users' objects as pairs of a name and its value's JSON text.
export function asJson(pairs) {
  return pairs?.length ? `{${pairs.map(([name, value]) => `${JSON.stringify(name)}: ${value}`).join(", ")}}` : "";
}

export function call(tool, pairs, { marked = () => false, tone = "" } = {}) {
  const parts = pairs.map(([name, value], index) => [
    index > 0 && ", ",
    h(marked(name, value) ? `mark.${tone}` : "span", {}, `${name}=${value}`),
  ]);
  return h("code.call", {}, h("b", {}, tool), "(", parts, ")");
}

// A long text keeps its end too, which is where a traceback or a log says what went wrong.
export function prose(text, classes = "prose") {
  if (text.length <= LONG_TEXT) return h(`p.${classes}`, {}, text);
  const start = h("span", {}, `${text.slice(0, LONG_TEXT - KEPT_ENDING)} … ${text.slice(-KEPT_ENDING)} `);
  const toggle = h("button.link", { type: "button" }, "Show all");
  toggle.onclick = () => {
    start.textContent = text;
    toggle.remove();
  };
  return h(`p.${classes}`, {}, start, toggle);
}
