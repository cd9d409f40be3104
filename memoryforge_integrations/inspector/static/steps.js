// How a call's ending and a lesson's use are shown, in a lesson and in a run.

import { h } from "./dom.js";
import { prose } from "./format.js";
import { badge } from "./widgets.js";

const ACTIONS = {
  advised: ["Advised before the plan", "info"],
  held: ["Held a call", "warn"],
  observed: ["Would have held a call", "plain"],
  probe: ["Let a probe through", "plain"],
};
const ENDINGS = {
  worked: ["worked", "good"],
  failed: ["failed", "bad"],
  bad_news: ["answered no", "plain"],
  doubtful: ["doubtful", "warn"],
  not_run: ["not run", "plain"],
};

export const actionBadge = (action) => badge(...ACTIONS[action]);

export function result({ ending, error, output }) {
  return h("div.row.start", {}, badge(...ENDINGS[ending]), prose(error ?? output ?? ""));
}
