// How numbers, times and arguments are written.

import { h } from "./dom.js";

const LONG_TEXT = 400;
const KEPT_ENDING = 150;

export const number = (value) => value.toLocaleString("en");
export const plural = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const percent = (share, digits = 0) => `${(share * 100).toFixed(digits)}%`;

// A long name breaks between its words.
export const breakable = (name) => name.split(/(?<=[_./:-])(?![_./:-])|(?<=[a-z])(?=[A-Z])/).map((part) => [part, h("wbr")]);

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
    h(marked(name, value) ? `mark.${tone}` : "span", {}, shortened(`${name}=${value}`)),
  ]);
  return h("code.call", {}, h("b", {}, breakable(tool)), "(", parts, ")");
}

// A long text keeps its end too, which is where a traceback or a log says what went wrong.
function shortened(text) {
  if (text.length <= LONG_TEXT) return text;
  const start = h("span", {}, `${text.slice(0, LONG_TEXT - KEPT_ENDING)} … ${text.slice(-KEPT_ENDING)} `);
  const toggle = h("button.link", { type: "button" }, "Show all");
  toggle.onclick = () => {
    start.textContent = text;
    toggle.remove();
  };
  return [start, toggle];
}

export const prose = (text, classes = "prose") => h(`p.${classes}`, {}, shortened(text));

// Every traceback begins alike, and names its exception on the last line that is not indented.
export function headline(error) {
  if (!error.includes("Traceback (most recent call last)")) return error;
  return error.split("\n").findLast((line) => /^[A-Za-z_][\w.]*(:|$)/.test(line)) ?? error;
}
