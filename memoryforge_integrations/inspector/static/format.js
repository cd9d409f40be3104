// How numbers, times and arguments are written.

import { h, replace } from "./dom.js";

const LONG_TEXT = 500;
const KEPT_START = 250;
const KEPT_ENDING = 150;
const COMMON_WORDS = new Set("and are for from has have how that the this was what when where who why with".split(" "));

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
function shortened(text, words = []) {
  const letters = text.length > LONG_TEXT && [...text];
  if (!letters || letters.length <= LONG_TEXT) return withMarks(text, words);
  const start = letters.slice(0, KEPT_START).join("").replace(/\s\S{0,20}$/, "");
  const end = letters.slice(-KEPT_ENDING).join("").replace(/^\S{0,20}\s/, "");
  const cut = text.slice(start.length, -end.length);
  const found = wordsIn(cut, words).map((word) => `“${word}”`).join(", ");
  const gap = h("span.gap", {}, `… ${number([...cut].length)} characters${found && `, with ${found}`} …`);
  const short = [withMarks(start, words), " ", gap, " ", withMarks(end, words), " "];
  const shown = h("span", {}, short);
  const toggle = h("button.link", { type: "button", "aria-expanded": "false" }, "Show all");
  toggle.onclick = () => {
    const opens = toggle.ariaExpanded === "false";
    replace(shown, opens ? [withMarks(text, words), " "] : short);
    toggle.ariaExpanded = String(opens);
    toggle.textContent = opens ? "Show less" : "Show all";
    if (!opens) toggle.scrollIntoView({ block: "nearest" });
  };
  return [shown, toggle];
}

const startsOf = (words) => new RegExp(`(?<![\\p{L}\\p{N}])(${words.join("|")})`, "giu");
const wordsIn = (text, words) => words.filter((word) => startsOf([word]).test(text));

function withMarks(text, words) {
  if (!words.length) return text;
  return text.split(startsOf(words)).map((part, n) => (n % 2 ? h("mark.warn.found", {}, part) : part));
}

// `query` is a search, whose words are marked. The commonest are in every text, and are left out.
export function prose(text, classes = "prose", query = "") {
  const words = new Set(query.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu));
  return h(`p.${classes}`, {}, shortened(text, [...words].filter((word) => !COMMON_WORDS.has(word))));
}

// Every traceback begins alike, and names its exception on the last line that is not indented.
export function headline(error) {
  if (!error.includes("Traceback (most recent call last)")) return error;
  return error.split("\n").findLast((line) => /^[A-Za-z_][\w.]*(:|$)/.test(line)) ?? error;
}
