// Every number opens its receipt, and leads to its decisions.

import { link } from "./api.js";
import { facts, h, onDemand } from "./dom.js";
import { moment } from "./words.js";

// These steer a query, and are of no use to a reader.
const UNSHOWN = /^(limit|side_key|before_ns|by_case)$/;

export function open(answer, selection) {
  const { name, version, sql, sha256, parameters, rules_version, config_sha256, settled_through } =
    answer.query;
  const given = Object.entries(parameters).filter(
    ([key, value]) => !UNSHOWN.test(key) && String(value ?? ""),
  );
  const dialog = document.querySelector("dialog");
  const text = async () => h("pre", sql);
  dialog.replaceChildren(
    h(
      "div.card",
      h("div.row.apart", h("h2", "Receipt"), h("button", { onclick: () => dialog.close() }, "Close")),
      selection && h("a", { href: link("/decisions", selection) }, "See the decisions behind this number"),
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

/** Gives the function that makes this answer's figures. `more` narrows the decisions behind one. */
export const figuresOf =
  (answer, selection) =>
  (content, more = {}) =>
    h(
      "button.figure",
      { "aria-haspopup": "dialog", onclick: () => open(answer, selection && { ...selection, ...more }) },
      content,
    );
