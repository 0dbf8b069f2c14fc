// Every number opens its receipt. That leads to its decisions or runs, by the filters that the service gave for it.

import { ask, link } from "./api.js";
import { facts, h, onDemand } from "./dom.js";
import { count, moment } from "./words.js";

// These steer a query, and are of no use to a reader.
const UNSHOWN = /^(limit|side_key|before_ns|by_case|after|run_ids)$/;

export const askForFigures = (route, parameters) => ask(route, { ...parameters, selections: true });

/** These name a figure's further links: to what it is a share of, and to one of the sides that it compares. */
export const whole = (path) => ({ path, words: "See all that it is a share of" });
export const side = (path, name) => ({ path, words: `See the decisions of ${name}` });

/** A cost rests only on the decisions whose cost is known. */
export const priced = (row) => (row.unpriced ? "priced" : "decisions");

function linkTo({ filters, decisions, of = "decisions", words = `See the ${of} behind this number` }) {
  return h("a", { href: link(`/${of}`, filters) }, words, decisions != null && ` (${count(decisions)})`);
}

export function open(answer, selections = []) {
  const { name, version, sql, sha256, parameters, rules_version, config_sha256, settled_through } =
    answer.query;
  const given = Object.entries(parameters).filter(
    ([key, value]) => !UNSHOWN.test(key) && value !== false && String(value ?? ""),
  );
  const dialog = document.querySelector("dialog");
  const text = async () => h("pre", sql);
  dialog.replaceChildren(
    h(
      "div.card",
      h("div.row.apart", h("h2", "Receipt"), h("button", { onclick: () => dialog.close() }, "Close")),
      selections.map(linkTo),
      facts([
        ["Query", `${name} v${version}`],
        ["Its hash", h("code", sha256)],
        ["Rules", `version ${rules_version}`],
        ["Configuration", h("code", config_sha256)],
        ["Counted through", settled_through && moment(settled_through)],
        ...given.map(([key, value]) => [key, h("code", [value].flat().join(", "))]),
      ]),
      name !== "sql" && onDemand("The SQL", text),
    ),
  );
  dialog.showModal();
}

/** The selections at these paths in the answer's data. A figure that no list adds up to has none. */
export function selectionsOf(answer, ...paths) {
  return paths
    .map((its) => (typeof its === "string" ? { path: its } : its))
    .filter(({ path }) => answer.selections?.[path])
    .map(({ path, words }) => ({ ...answer.selections[path], words }));
}

/** Gives the function that makes this answer's figures, each from its content and its paths below `under`. */
export function figuresOf(answer, under) {
  const full = (its) => ({ words: its.words, path: `${under ?? ""}${its.path ?? its}` });
  return (content, ...paths) =>
    h(
      "button.figure",
      { "aria-haspopup": "dialog", onclick: () => open(answer, selectionsOf(answer, ...paths.map(full))) },
      content,
    );
}
