// Forms that put their values in the URL.

import { filters, here, ofSpend, own, request, scope } from "./api.js";
import { h } from "./dom.js";
import { watch } from "./faults.js";
import { SOURCES, stated } from "./words.js";

const SHOWN = {
  service: "Service",
  deployment: "Deployment",
  decision_type: "Decision type",
  model: "Model",
  layer: "Layer",
};
// A decision's `model` lists all that it used, so spend is filtered by each call's own.
const SHOWN_FOR_SPEND = {
  service: "Service",
  call_model: "Model",
  agent: "Agent",
  tool: "Tool",
  layer: "Layer",
};
// With these, `all` is no filter. A layer's or a status's `all` is a value of its own.
const MAY_BE_ALL = [
  "from",
  "to",
  "service",
  "deployment",
  "decision_type",
  "model",
  "call_model",
  "agent",
  "tool",
];

// What was typed in fields that are no part of the address, when a button last changed the address.
const typed = new Map(JSON.parse(sessionStorage.getItem("typed") ?? "[]"));
sessionStorage.removeItem("typed");

export function choice(label, name, options, fallback = options[0]) {
  const chosen = own(name)[name] ?? fallback;
  const items = [...new Set([...options, chosen])].map((value) =>
    h("option", { value, selected: value === chosen }, value || "any"),
  );
  return watch(name, h("label", label, h("select", { name, "data-initial": chosen }, items)));
}

/** `suggest` is asked when the field has the focus, since what it gives may depend on another field. */
export function field(label, name, placeholder, suggest) {
  const list = h("datalist", { id: `known-${name}` });
  const initial = own(name)[name] ?? "";
  const value = typed.get(name) ?? initial;
  const input = h("input", { name, placeholder, value, list: list.id, autocomplete: "off" });
  input.dataset.initial = initial;
  const load = async () =>
    list.replaceChildren(...(await suggest().catch(() => [])).map((value) => h("option", { value })));
  if (suggest) input.addEventListener("focus", load);
  return watch(name, h("label", label, input, list));
}

const lists = new Map();

export async function known(key) {
  if (!lists.has(key)) lists.set(key, (await request("values", { of: key, wait: 0 })).data.values);
  return lists.get(key);
}

/** Goes to the address that all the page's forms make together, so that no button drops what was typed. */
function go({ submitted = null, without = null }) {
  const [next, apart] = [new URLSearchParams(here), []];
  next.delete("cursor");
  /** @type {HTMLInputElement[]} */
  const controls = Array.from(document.querySelectorAll("[data-initial]"));
  for (const { name, value, form, dataset, tagName } of controls) {
    const isChanged = value !== dataset.initial;
    if (!form?.matches(".address")) {
      if (isChanged && controls.filter((its) => its.name === name).length === 1) apart.push([name, value]);
    } else if (isChanged || (form === submitted && tagName === "SELECT")) {
      const meant = meaning(name, value);
      meant ? next.set(name, meant) : next.delete(name);
    }
  }
  if (without) next.delete(without);
  sessionStorage.setItem("typed", JSON.stringify(apart));
  location.search = String(next);
}

/** A known value stands as it is, even if it is called `all` or ends in a space. */
function meaning(name, text) {
  if (lists.get(name)?.includes(text)) return text;
  return MAY_BE_ALL.includes(name) && text.trim().toLowerCase() === "all" ? "" : text.trim();
}

export function form(action, ...controls) {
  function submit(event) {
    event.preventDefault();
    go({ submitted: event.target });
  }
  return h("form.address", { onsubmit: submit }, controls, h("button", { type: "submit" }, action));
}

/** A part of the address that no field can show stands as a link that removes it. */
export function chip(name) {
  const rest = new URLSearchParams(here);
  rest.delete(name);
  function remove(event) {
    event.preventDefault();
    go({ without: name });
  }
  const text = `${name}: ${here.getAll(name).map(stated).join(", ")} ×`;
  const attributes = { href: `?${rest}`, title: "Remove this filter", onclick: remove };
  return watch(name, h("div.chip", h("a.badge", attributes, text)));
}

export const fitsAField = (name) => here.getAll(name).length < 2 && here.get(name) !== "";

export function filterBar({ withSource = false, forSpend = false }) {
  const ago = ["24h", "7d", "30d", "90d"];
  const layers = async () => ["all", ...(await known("layer"))];
  const makers = {
    from: () => field("From", "from", "7d, or a date", async () => ago),
    to: () => field("To", "to", "now", async () => ["now", ...ago]),
  };
  for (const [key, label] of Object.entries(forSpend ? SHOWN_FOR_SPEND : SHOWN))
    makers[key] = () =>
      key === "layer" ? field(label, key, "online", layers) : field(label, key, "all", () => known(key));
  const fitting = Object.keys(makers).filter(fitsAField);
  const others = Object.keys(withSource ? filters : forSpend ? ofSpend : scope).filter(
    (name) => name !== "source" && !fitting.includes(name),
  );
  return h(
    "div.stack.filters",
    form(
      "Apply",
      withSource && choice("Correct by", "source", Object.keys(SOURCES)),
      fitting.map((name) => makers[name]()),
    ),
    others.length > 0 && h("div.row", others.map(chip)),
  );
}
