// The pieces that panels share: loading, empty and error states, tables and paging.

import { h, replace } from "./dom.js";
import { number } from "./format.js";
import { freshLink, go, link } from "./route.js";

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, {}, text);
export const empty = (title, ...rest) => h("div.empty", {}, h("h2", {}, title), rest);
export const hint = (...text) => h("p.hint", {}, text);

export function heading(title, about, ...actions) {
  return h("div.heading", {}, h("div", {}, h("h1", {}, title), hint(about)), h("div.actions", {}, actions));
}

export function failure(error, retry) {
  const again = retry && h("button", { type: "button", onclick: retry }, "Try again");
  return h("div.error", { role: "alert" }, h("p", {}, error.message), again);
}

// Fills `element` with what `content` resolves to. The old content stays, dimmed, until then.
export async function load(element, content) {
  const turn = (element.turn = Symbol());
  element.setAttribute("aria-busy", "true");
  if (!element.hasChildNodes()) replace(element, h("p.loading", {}, "Loading…"));
  const children = await content().catch((error) => failure(error, () => load(element, content)));
  if (element.turn !== turn) return; // A later request has overtaken this one.
  const focused = element.contains(document.activeElement) && document.activeElement;
  replace(element, children).removeAttribute("aria-busy");
  if (focused && !focused.isConnected) {
    const twin = focused.id && document.getElementById(focused.id);
    (twin && !twin.disabled && twin.checkVisibility() ? twin : element.closest("main"))?.focus({ preventScroll: true });
  }
}

export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value);
  return h("dl", {}, given.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

// A searchable list beside its chosen item. A phone has room for one of them at a time.
export function listAndDetail({ name, search, reach, query, found, item, chosen, detail }) {
  const input = h("input", { id: `find-${name}`, type: "search", value: query, placeholder: search, "aria-label": `Find ${name}` });
  const onsubmit = (event) => {
    event.preventDefault();
    go(freshLink({ query: input.value }));
  };
  const entry = (each, current) => {
    const attributes = { id: `${name}:${each.id}`, href: link({ id: each.id, receipts: "" }), "aria-current": current && "true" };
    return h("li", {}, h("a", attributes, item(each)));
  };
  const entries = found.items.map((each, n) => entry(each, chosen ? each.id === chosen : n === 0));
  const list = h(
    "section.card.list",
    { "aria-label": `All ${name}` },
    h("form", { role: "search", onsubmit }, input, reach && h("small", {}, reach)),
    found.total ? h("ul", {}, entries) : empty("Nothing matches"),
    pager(name, found, (page) => go(link({ page, id: "", receipts: "" }))),
  );
  const back = h("a.back", { href: link({ id: "", receipts: "" }) }, `‹ All ${name}`);
  return h(chosen ? "div.split.chosen" : "div.split", {}, list, back, h("div.detail", {}, detail));
}

export function table(columns, rows) {
  const head = h("tr", {}, columns.map((name) => h("th", { scope: "col" }, name)));
  const body = rows.map((cells) => h("tr", {}, cells.map((cell, n) => h("td", { "data-label": columns[n] || null }, cell))));
  return h("div.scroll", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

export function pager(name, { items, page, size, total, more = (page + 1) * size < total }, turnTo) {
  if (!page && !more) return null;
  const range = `${number(page * size + 1)}–${number(page * size + items.length)}`;
  const button = (label, step, possible) =>
    h("button", { id: `${name}-${label}`, type: "button", disabled: !possible, onclick: () => turnTo(page + step) }, label);
  return h(
    "nav.pager",
    { "aria-label": `Pages of ${name}` },
    h("span", {}, total == null ? range : `${range} of ${number(total)}`),
    button("Previous", -1, page > 0),
    button("Next", 1, more),
  );
}

let noticeTimer;

export function notify(text) {
  const notice = document.getElementById("notice");
  notice.textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), 6000);
}
