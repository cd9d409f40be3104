// The Demo panel: one agent, before and after it has a lesson.

import { get, post } from "./api.js";
import { ask } from "./dialogs.js";
import { h } from "./dom.js";
import { freshLink } from "./route.js";
import { badge, heading, hint, load } from "./widgets.js";

const runs = {}; // Kept while the user looks at the other panels.

export async function demo(_, { server }) {
  const scope = { namespace: server.demo, branch: "main" };
  const isTaught = async () => (await get("lessons", scope)).items.some(({ tool }) => tool === "deploy");
  const waiting = () => hint("A new agent, with only the database in common.");
  const first = h("div", { "aria-live": "polite" }, runs.first ? story(runs.first, scope) : hint("An agent with an empty memory."));
  const second = h("div", { "aria-live": "polite" }, runs.second ? story(runs.second, scope) : waiting());
  let taught = await isTaught();

  const run = (name, element, afresh) =>
    load(element, async () => {
      runs[name] = await post("demo", { afresh });
      taught = true;
      again.disabled = false;
      return story(runs[name], scope);
    });
  const begin = async () => {
    delete runs.second;
    second.replaceChildren(waiting());
    first.replaceChildren();
    run("first", first, true);
  };
  const beginAgain = () =>
    ask({
      title: "Start the demo again?",
      body: h("p", {}, "The lessons about “deploy” are deleted first."),
      where: scope,
      action: "Start again",
      danger: true,
      submit: begin,
    });
  const start = h("button.primary", { id: "run", onclick: () => (taught ? beginAgain() : begin()) }, "Run task");
  const again = h("button.primary", { id: "again", disabled: !taught, onclick: () => run("second", second, false) }, "Run again with memory");
  const card = (title, button, body) =>
    h("section.card.padded", { "aria-label": title }, h("div.row", {}, h("h2", {}, title), h("div.actions", {}, button)), body);
  return [
    heading("Demo", "A LangChain agent deploys a service. It fails once, and never again."),
    h("div.pair", {}, card("First run", start, first), card("Next run", again, second)),
    hint(
      "The deploy tool is simulated, and the model is a stand-in that applies whatever fix its prompt gives. ",
      `The demo writes only to the namespace “${server.demo}” of this database.`,
    ),
  ];
}

function story({ task, strategy, succeeded, result, lessons, written_memory_id }, scope) {
  const step = (label, ...content) => h("li", {}, h("b", {}, label), h("div", {}, content));
  const cited = lessons.map(({ id, advice }) => [
    h("p", {}, advice),
    h("a", { href: freshLink({ panel: "lessons", ...scope, id }) }, written_memory_id ? "See the lesson" : "See the receipt"),
  ]);
  return h(
    "ol.story",
    {},
    step("Task", task),
    step("Recalled", written_memory_id || !cited.length ? hint("Nothing.") : cited),
    step("Chose", h("code", {}, strategy ?? "nothing")),
    step("Result", succeeded ? badge("worked", "good") : badge("failed", "bad"), " ", result),
    written_memory_id && step("Taught", cited),
  );
}
