import { withToken } from "../access.js";
import { dollarsLike } from "../amounts.js";
import { ask, filters, here, link, request } from "../api.js";
import { badge, card, h, table, warnings } from "../dom.js";
import { chip, choice, field, fitsAField, known } from "../forms.js";
import { day, period, selection } from "../statement/prose.js";
import { SOURCES } from "../words.js";

export const title = "Statements";

const FIELDS = { service: "Service", deployment: "Deployment", decision_type: "Decision type" };

export async function draw() {
  const [answer, source] = await Promise.all([ask("statements"), likelySource()]);
  const { rows } = answer.data;
  const { perCorrect } = dollarsLike(rows.map((row) => row.then.cost_per_correct_usd));
  const line = (row) => [
    [
      h("a", { href: link("/statement", { name: row.name }) }, h("bdi", row.name)),
      h("small", selection(row)),
    ],
    period(row),
    [day(row.closed_at, row.tz), " ", row.provisional && badge("review", "provisional")],
    row.then.source,
    perCorrect(row.then),
  ];
  return [
    rows.length
      ? card(null, table(["Name", "Period", "Closed", "Correct by", "Per correct"], rows.map(line), 1))
      : card("No statement has been closed"),
    closing(source),
    warnings(answer),
  ];
}

/** A statement cannot be changed, so the form must not start on a source that has graded nothing. */
async function likelySource() {
  const has = async (source) =>
    (await request("decisions", { source, limit: 1, wait: 0 })).data.rows.length > 0;
  return !(await has("math")) && (await has("reality")) ? "reality" : "math";
}

function lastMonth() {
  const now = new Date();
  return new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - 1)).toISOString().slice(0, 7);
}

function closing(source) {
  const status = h("div.stack", { role: "status" });
  const typed = ["tz", ...Object.keys(FIELDS)].filter(fitsAField);
  // Filters that came with the reader from another page apply too, so each is shown.
  const carried = Object.keys(filters).filter((name) => ![...typed, "source"].includes(name));
  const [periodField, button] = [
    field("Period", "period", "2026-10, 2026-Q4 or A..B"),
    h("button", { type: "submit" }, "Close it"),
  ];
  if (!["period", "from", "to"].some((name) => here.has(name))) periodField.control.value = lastMonth();

  async function close(form) {
    const given = [...new FormData(form)].map(([name, value]) => [name, String(value).trim() || undefined]);
    button.disabled = true;
    try {
      const { data } = await ask(
        "statements",
        { ...filters, ...Object.fromEntries(given) },
        { method: "POST" },
      );
      location.href = link("/statement", { name: data.name });
    } finally {
      button.disabled = false;
    }
  }
  function submit(event) {
    event.preventDefault();
    status.replaceChildren(withToken(() => close(event.target), h("small", "Closing…")));
  }
  const filter = (name) =>
    name === "tz" ? field("Time zone", name, "UTC") : field(FIELDS[name], name, "any", () => known(name));
  return card(
    "Close a period",
    h(
      "p.soft",
      "This freezes its figures under a name, for good. Later you can see what has changed, and why.",
    ),
    carried.length > 0 && h("div.row", carried.map(chip)),
    h(
      "form",
      { onsubmit: submit },
      periodField,
      field("Name", "name", "the period"),
      choice("Correct by", "source", Object.keys(SOURCES), source),
      typed.map(filter),
      button,
    ),
    status,
  );
}
