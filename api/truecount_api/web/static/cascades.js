// Cascades, as the grid shows them.

import { ask, filters, own } from "./api.js";
import { h, present } from "./dom.js";
import { field } from "./forms.js";
import { figuresOf, open } from "./receipt.js";
import { between, counted, percent } from "./words.js";

const inOrder = (models) => models.join(" → ");
const ofType = (answer, type) => answer.data.rows.filter((row) => row.decision_type === type);
const NONE = { data: { rows: [], searches: [] }, warnings: [] };

/** The grid stands without them: under another source or level, with no shared cases, or if they fail. */
export async function askForCascades() {
  if ((filters.source ?? ["math"])[0] !== "math" || filters.level?.[0] === "step") return NONE;
  try {
    const answer = await ask("cascades", {
      ...filters,
      ...own("false_pass_rate", "checker_cost", "max_models", "min_cases"),
    });
    return answer.data.searches.some((search) => search.cases || search.left_out.length > 1) ? answer : NONE;
  } catch (error) {
    return { ...NONE, warnings: [{ message: `Cascades are not shown. ${error.message}` }] };
  }
}

/** They can take long. So `meanwhile` holds the place of what `draw` makes of them, and stays if that is nothing. */
export function whenKnown(cascades, draw, meanwhile) {
  const place = meanwhile || document.createTextNode("");
  cascades.then((answer) => {
    const nodes = present(draw(answer));
    if (nodes.length > 0) place.replaceWith(...nodes);
  });
  return place;
}

export const waiting = (cascades) =>
  whenKnown(cascades, () => "", h("small", { role: "status" }, "Working out cascades…"));

/** They stay after a failure, as one of them may be its cause. */
export const checkerFields = (answer) =>
  answer !== NONE && [
    field("False-pass rate", "false_pass_rate", "0"),
    field("Cost of a check", "checker_cost", "as recorded"),
  ];

export function exportWithCascades(routing, { data: { rows }, warnings, query }) {
  if (rows.length === 0) return null;
  const text = JSON.stringify(
    { routes: routing.data.table, query: routing.query, cascades: { rows, warnings, query } },
    null,
    2,
  );
  return h(
    "a",
    { href: URL.createObjectURL(new Blob([text], { type: "application/json" })), download: "routes.json" },
    "Export with cascades",
  );
}

/** They are named by their numbers in `cascadeList`, as their models would not fit. */
export const cascadePoints = (answer, type, money) =>
  ofType(answer, type).map((row, at) => ({
    name: String(at + 1),
    cost: row.cost_per_case_usd,
    rate: row.correct_rate,
    interval: row.correct_rate_ci,
    tone: "cascade",
    title: `${inOrder(row.models)}: ${percent(row.correct_rate)} correct at ${money(row.cost_per_case_usd)} a case`,
    open: () => open(answer),
  }));

/** Their figures are expectations, so no list of decisions adds up to them. */
export function cascadeList(answer, type, money) {
  const search = answer.data.searches.find((its) => its.decision_type === type);
  const rows = ofType(answer, type);
  if (rows.length === 0) return search && h("small", `No cascade. ${search.reason}`);
  const figure = figuresOf(answer);
  function item(row) {
    const figures = [
      h("small", `${percent(row.correct_rate)} correct (${between(row.correct_rate_ci)})`),
      h(
        "small",
        `${money(row.cost_per_correct_usd)} per correct (${between(row.cost_per_correct_ci, money) ?? "too few cases for an interval"})`,
      ),
    ];
    return h(
      "li",
      inOrder(row.models),
      figure(figures),
      row.beaten_by && h("small", `Beaten by ${inOrder(row.beaten_by)}`),
    );
  }
  return h(
    "details.cascades",
    h("summary", `Cascades: ${rows.length}, on ${counted(search.cases, "shared case")}`),
    h("small", "Each tries its models in order, and needs the checker at run time."),
    h("ol", rows.map(item)),
  );
}
