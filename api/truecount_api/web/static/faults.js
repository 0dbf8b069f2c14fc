// What is wrong with the address, said beside the field that can mend it.

import { filters, ofSpend, refusals, request } from "./api.js";
import { h } from "./dom.js";

const CHECKED_VALUES = 5;
const messages = new Map();
const controls = new Map();

/** A field may be made before its value is refused, or after. */
export function watch(name, control) {
  controls.set(name, control);
  show(name);
  return control;
}

export const hasControl = (name) => Boolean(controls.get(name)?.isConnected);

function show(name) {
  const control = controls.get(name);
  if (!control || !messages.has(name)) return;
  const id = `fault-${encodeURIComponent(name)}`;
  control.querySelector(".fault")?.remove();
  control.append(h("small.fault", { id, role: "alert" }, messages.get(name)));
  const input = control.querySelector("input, select");
  input?.setAttribute("aria-invalid", "true");
  input?.setAttribute("aria-describedby", id);
}

export function report(name, message) {
  messages.set(name, message);
  show(name);
}

refusals.addEventListener("refusal", (/** @type {CustomEvent} */ { detail }) =>
  report(detail.parameter, detail.message),
);

/** The service answers for a model that it has never seen, with nothing. That looks like a result, so say why. */
export async function checkFilters() {
  async function check(name, value) {
    if (!value || (name === "layer" && ["all", "online"].includes(value))) return;
    const [nearest] = (await request("values", { of: name, near: value })).data.values;
    const stated = `Nothing here has the ${name.replaceAll("_", " ")} “${value}”.`;
    if (nearest !== value) report(name, nearest ? `${stated} The nearest is “${nearest}”.` : stated);
  }
  const listed = Object.entries({ ...filters, ...ofSpend }).filter(
    ([name]) => !["from", "to", "source"].includes(name),
  );
  // The service refuses a filter that has no list of values, and then there is nothing to say.
  await Promise.allSettled(
    listed.flatMap(([name, values]) => values.slice(0, CHECKED_VALUES).map((value) => check(name, value))),
  );
}
