// The Memories panel: browsing, searching and explaining.

import { get } from "./api.js";
import { choice } from "./dialogs.js";
import { h } from "./dom.js";
import { prose, time } from "./format.js";
import { memoryView, notesOf, stepsOf } from "./memory.js";
import { KINDS, addMemory, deleteMemory, eraseUser } from "./memory-forms.js";
import { freshLink, go, link, note, scope } from "./route.js";
import { badge, empty, heading, hint, load, pager, table } from "./widgets.js";

const MODES = { hybrid: "Hybrid", vector: "Vector", text: "Text" };

export async function memories({ query = "", mode = "hybrid", kind = "", filter = "", why, id, page }, { readOnly }) {
  if (id) return memoryView(id, readOnly);
  query = query.trim();
  const search = { query, mode, kind, filter };
  const results = h("section.card.results", { "aria-label": "Results" });
  const graph = why && query && h("section.card.padded", { "aria-label": "Why" });
  const fetchPage = query ? bestFirst(search) : newestFirst(search);

  const show = (page) =>
    load(results, async () => {
      let found = await fetchPage(page);
      // Deletions may have emptied the page.
      if (!found.items.length && found.page) found = await fetchPage(found.page - 1);
      if (!found.items.length && found.page) found = await fetchPage(0);
      if (!found.items.length) return nothing(search);
      const afterDelete = () => {
        show(found.page);
        explain();
      };
      const rows = found.items.map((match) => row(match, { query, page: found.page, readOnly }, afterDelete));
      return [table([...(query ? ["Score"] : []), "Memory", "Kind", "Created", ""], rows), pager("memories", found, turnTo)];
    });
  const turnTo = async (page) => {
    note({ page });
    await show(page);
    if (results.getBoundingClientRect().top < 0) results.scrollIntoView();
  };
  const explain = () => graph && load(graph, () => explanation(query));

  show(Math.max(parseInt(page) || 0, 0));
  explain();
  const add = h("button.primary", { id: "add", disabled: readOnly, onclick: addMemory }, "Add a memory");
  const erase = h("button", { id: "erase", disabled: readOnly, onclick: eraseUser }, "Erase a user");
  return [heading("Memories", "Facts, events and procedures.", erase, add), searchForm(search, why), graph, results];
}

const bestFirst = (search) => async (page) => ({ ...(await get("memories/search", { ...search, page })), page });

let browsed = {}; // Where the pages of the latest list begin.

// Each page begins after the last memory of the one before, so a late page costs no more than the first.
function newestFirst({ kind, filter }) {
  const list = { ...scope(), kind, filter };
  if (browsed.key !== JSON.stringify(list)) browsed = { key: JSON.stringify(list), starts: [{}] };
  const { starts } = browsed;
  return async (wanted) => {
    for (let page = Math.min(wanted, starts.length - 1); ; page++) {
      const found = await get("memories", { ...list, ...starts[page] });
      const last = found.items.at(-1)?.memory;
      starts.splice(page + 1, Infinity, ...(found.more ? [{ before_time: last.created_at, before_id: last.id }] : []));
      if (page === wanted || !found.more) return { ...found, page };
    }
  };
}

function searchForm({ query, mode, kind, filter }, why) {
  const submit = (changes) => go(freshLink({ ...Object.fromEntries(new FormData(form)), why, ...changes }));
  const onchange = () => submit();
  const radio = ([value, label]) =>
    h("label", {}, h("input", { id: `mode-${value}`, type: "radio", name: "mode", value, checked: value === mode, onchange }), label);
  const box = h("input", { id: "query", name: "query", type: "search", value: query, "aria-label": "Search memories" });
  box.placeholder = "Search by meaning or keywords";
  const explain = () => (box.value.trim() ? submit({ why: why && box.value.trim() === query ? "" : "1" }) : box.focus());
  const form = h(
    "form.toolbar",
    { role: "search" },
    box,
    h("div.switch", { role: "radiogroup", "aria-label": "Search mode" }, Object.entries(MODES).map(radio)),
    choice({ id: "kind", name: "kind", "aria-label": "Kind", onchange }, { "": "Any kind", ...KINDS }, kind),
    h("input.json", { id: "filter", name: "filter", value: filter, "aria-label": "Filter", placeholder: 'Filter: {"team": "red"}' }),
    h("button", { id: "search" }, "Search"),
    h("button", { id: "why", type: "button", "aria-pressed": String(Boolean(why && query)), onclick: explain }, "Why?"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return form;
}

function nothing({ query, kind, filter }) {
  return query || kind || filter
    ? empty("Nothing matches", hint("Try other words, another mode, or no filter."))
    : empty("No memories yet", hint("Add one here, or call ", h("code", {}, "forge.remember(…)"), "."));
}

function row({ memory, score }, { query, page, readOnly }, refresh) {
  const scored = score == null ? [] : [h("span.score", {}, score.toFixed(2), h("meter", { value: score, "aria-hidden": "true" }))];
  return [
    ...scored,
    h("div.wide", {}, prose(memory.text, "prose", query), stepsOf(memory), notesOf(memory)),
    badge(memory.kind),
    time(memory.created_at),
    h(
      "div.actions",
      {},
      h("a", { href: link({ id: memory.id, page }) }, "Open"),
      h("button.link", { disabled: readOnly, onclick: () => deleteMemory(memory, refresh) }, "Delete"),
    ),
  ];
}

async function explanation(query) {
  const found = await get("memories/why", { query });
  if (!found.nodes) return empty("Nothing explains this", hint("No memory or lesson is close enough to the search."));
  // The server escapes the text in the picture, and the page's policy would run no script in it.
  const picture = new DOMParser().parseFromString(found.svg, "image/svg+xml").documentElement;
  const about = hint("The best matches among all memories and lessons, and what they are linked with.");
  return [h("h2", {}, "Why"), about, h("div.scroll.graph", { tabindex: 0 }, picture)];
}
