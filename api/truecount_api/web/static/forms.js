// Forms that put their values in the URL.

import { ask, filters, here, link, scope, token } from "./api.js";
import { h } from "./dom.js";
import { SOURCES, stated } from "./words.js";

const SHOWN = {
  service: "Service",
  deployment: "Deployment",
  decision_type: "Decision type",
  model: "Model",
  layer: "Layer",
};

export function choice(label, name, options, fallback = options[0]) {
  const chosen = here.get(name) ?? fallback;
  const all = [...new Set([...options, chosen])];
  return h(
    "label",
    label,
    h(
      "select",
      { name },
      all.map((value) => h("option", { value, selected: value === chosen }, value || "any")),
    ),
  );
}

/** `suggest` is asked when the field first has the focus. */
export function field(label, name, placeholder, suggest) {
  const list = h("datalist", { id: `known-${name}` });
  const input = h("input", { name, placeholder, value: here.get(name), list: list.id, autocomplete: "off" });
  const load = async () =>
    list.append(...(await suggest().catch(() => [])).map((value) => h("option", { value })));
  if (suggest) input.addEventListener("focus", load, { once: true });
  return h("label", label, input, list);
}

export async function known(key) {
  const { data } = await ask("breakdown", { by: key, source: "provable", layer: "all", wait: 0 });
  return data.rows
    .map((row) => row[key])
    .filter(Boolean)
    .slice(0, 200);
}

export function form(action, ...controls) {
  function go(event) {
    event.preventDefault();
    const next = new URLSearchParams(here);
    next.delete("cursor");
    for (const [name, value] of new FormData(event.target))
      value ? next.set(name, String(value)) : next.delete(name);
    location.search = String(next);
  }
  return h("form", { onsubmit: go }, controls, h("button", { type: "submit" }, action));
}

/** A filter that no field can show, such as a label or several values, stands as a link that removes it. */
export function filterBar({ withSource }) {
  const fits = (name) => here.getAll(name).length < 2 && here.get(name) !== "";
  const ago = async () => ["24h", "7d", "30d", "90d"];
  const fields = [
    ["from", field("From", "from", "7d, or a date", ago)],
    ["to", field("To", "to", "now", ago)],
    ...Object.entries(SHOWN).map(([key, label]) => [
      key,
      field(label, key, key === "layer" ? "online" : "all", () => known(key)),
    ]),
  ].filter(([name]) => fits(name));
  const others = Object.entries(withSource ? filters : scope).filter(
    ([name]) => name !== "source" && !fields.some(([its]) => its === name),
  );
  const without = (name) =>
    link(
      location.pathname,
      Object.fromEntries([...here.keys()].map((key) => [key, key === name ? [] : here.getAll(key)])),
    );
  const chips = others.map(([name, values]) =>
    h(
      "a.badge",
      { href: without(name), title: "Remove this filter" },
      `${name}: ${values.map(stated).join(", ")} ×`,
    ),
  );
  return [
    form(
      "Apply",
      withSource && choice("Correct by", "source", Object.keys(SOURCES)),
      fields.map(([, control]) => control),
    ),
    chips.length > 0 && h("div.row", chips),
  ];
}

export function tokenForm(message) {
  function save(event) {
    event.preventDefault();
    token.set(event.target.token.value.trim());
    location.reload();
  }
  const input = h("input", {
    name: "token",
    type: "password",
    required: true,
    pattern: "[ -~]+",
    autofocus: true,
  });
  return h(
    "section.card",
    h("h2", token.get() ? "That token will not do" : "This needs a token"),
    h("p.soft", `${message} It is kept in this tab alone.`),
    h("form", { onsubmit: save }, h("label", "Token", input), h("button", { type: "submit" }, "Use it")),
  );
}

export const needsToken = (error) => ["unauthorized", "forbidden"].includes(error.code);
