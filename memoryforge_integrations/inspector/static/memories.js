// The Memories panel: browsing, searching and explaining.

import { get } from "./api.js";
import { choice } from "./dialogs.js";
import { h } from "./dom.js";
import { prose, time } from "./format.js";
import { memoryView, notesOf, stepsOf } from "./memory.js";
import { KINDS, addMemory, deleteMemory, eraseUser } from "./memory-forms.js";
import { freshLink, go, link } from "./route.js";
import { badge, empty, heading, hint, load, pager, table } from "./widgets.js";

const MODES = { hybrid: "Hybrid", vector: "Vector", text: "Text" };

export async function memories({ query = "", mode = "hybrid", kind = "", filter = "", why, id }, { readOnly }) {
  if (id) return memoryView(id, readOnly);
  const search = { query, mode, kind, filter };
  const results = h("section.card.stacked", { "aria-label": "Results" });
  const graph = why && query && h("section.card.padded", { "aria-label": "Why" });
  const fetchPage = query ? (page) => get("memories/search", { ...search, page }) : newestFirst(search);

  const turnTo = (page) =>
    load(results, async () => {
      const found = { ...(await fetchPage(page)), page };
      if (!found.items.length && !page) return nothing(search);
      const afterDelete = () => {
        turnTo(found.items.length > 1 || found.more ? page : Math.max(page - 1, 0));
        if (graph) load(graph, () => explanation(query));
      };
      const rows = found.items.map((match) => row(match, readOnly, afterDelete));
      return [table([...(query ? ["Score"] : []), "Memory", "Kind", "Created", ""], rows), pager("memories", found, turnTo)];
    });

  turnTo(0);
  if (graph) load(graph, () => explanation(query));
  const add = h("button.primary", { id: "add", disabled: readOnly, onclick: addMemory }, "Add a memory");
  const erase = h("button", { id: "erase", disabled: readOnly, onclick: eraseUser }, "Erase a user");
  return [heading("Memories", "Facts, events and procedures.", erase, add), searchForm(search, why), graph, results];
}

// Each page begins after the last memory of the one before, so a late page costs no more than the first.
function newestFirst({ kind, filter }) {
  const starts = [{}];
  return async (page) => {
    const found = await get("memories", { kind, filter, ...starts[page] });
    const last = found.items.at(-1)?.memory;
    starts[page + 1] = { before_time: last?.created_at, before_id: last?.id };
    return found;
  };
}

function searchForm({ query, mode, kind, filter }, why) {
  const submit = (changes) => go(freshLink({ ...Object.fromEntries(new FormData(form)), why, ...changes }));
  const onchange = () => submit();
  const radio = ([value, label]) =>
    h("label", {}, h("input", { id: `mode-${value}`, type: "radio", name: "mode", value, checked: value === mode, onchange }), label);
  const box = h("input", { id: "query", name: "query", type: "search", value: query, "aria-label": "Search memories" });
  box.placeholder = "Search by meaning or keywords";
  const explain = () => (box.value ? submit({ why: why && box.value === query ? "" : "1" }) : box.focus());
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

function row({ memory, score }, readOnly, refresh) {
  const scored = score == null ? [] : [h("span.score", {}, score.toFixed(2), h("meter", { value: score, "aria-hidden": "true" }))];
  return [
    ...scored,
    h("div.wide", {}, prose(memory.text), stepsOf(memory), notesOf(memory)),
    badge(memory.kind),
    time(memory.created_at),
    h(
      "div.actions",
      {},
      h("a", { href: link({ id: memory.id }) }, "Open"),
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
