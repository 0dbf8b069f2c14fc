import { dollarsLike } from "../amounts.js";
import { filters, link, own } from "../api.js";
import {
  askForCascades,
  cascadeList,
  cascadePoints,
  checkerFields,
  exportWithCascades,
  waiting,
  whenKnown,
} from "../cascades.js";
import { scatter } from "../charts.js";
import { badge, card, facts, h, table, warnings } from "../dom.js";
import { field, form, known } from "../forms.js";
import { askForFigures, figuresOf, open, selectionsOf, side, whole } from "../receipt.js";
import { between, count, counted, METHODS, outOf, percent, stated } from "../words.js";

export const title = "Which model for which decision";
export const bar = { withSource: true };

const adviceForm = (...more) =>
  form(
    "Advise",
    field("Current model", "baseline", "each type's most used lately", () => known("model")),
    field("Margin", "margin", "0.05"),
    more,
  );
export const whenRefused = adviceForm;

export async function draw() {
  const [grid, routing] = await Promise.all([
    askForFigures("breakdown", filters),
    askForFigures("routing", { ...filters, ...own("baseline", "margin") }),
  ]);
  const { source } = grid.query.parameters;
  if (!grid.data.rows.some((row) => row.decisions))
    return [card(`No decision here has a ${source} grade`), warnings(grid)];
  const table = JSON.stringify({ routes: routing.data.table, query: routing.query }, null, 2);
  const href = URL.createObjectURL(new Blob([table], { type: "application/json" }));
  const cascades = askForCascades();
  const exports = [
    h("a", { href, download: "routes.json" }, "Export as JSON"),
    whenKnown(cascades, (found) => exportWithCascades(routing, found)),
  ];
  return [
    heatMap(grid, source),
    h("div.row.apart", h("h2", "Routing advice"), h("div.row", waiting(cascades), exports)),
    adviceForm(whenKnown(cascades, checkerFields)),
    savings(routing),
    h(
      "div.columns",
      routing.data.rows.map((row, at) => advice(routing, row, `rows/${at}/`, cascades)),
    ),
    whenKnown(cascades, (found) => warnings(routing, found), warnings(routing)),
  ];
}

function heatMap(answer, source) {
  const rows = answer.data.rows.map((row, at) => ({ ...row, at })).filter((row) => row.decisions);
  const figure = figuresOf(answer);
  const { money, perCorrect } = dollarsLike(rows.map((row) => row.cost_per_correct_usd));
  const [types, models] = ["decision_type", "model"].map((key) =>
    [...new Set(rows.map((row) => row[key]))].sort(),
  );
  const cells = new Map(rows.map((row) => [JSON.stringify([row.decision_type, row.model]), row]));
  function cell(decision_type, model) {
    const row = cells.get(JSON.stringify([decision_type, model]));
    if (!row) return "";
    const button = figure(
      [perCorrect(row), h("small", `${percent(row.correct_rate)} of ${count(row.decisions)}`)],
      `rows/${row.at}/decisions`,
    );
    button.classList.add("heat");
    button.title = [between(row.correct_rate_ci), between(row.cost_per_correct_ci, money)]
      .filter(Boolean)
      .join("; ");
    button.style.setProperty("--share", `${row.correct_rate ** 2 * 100}%`);
    return button;
  }
  return card(
    `Cost per correct decision, by ${source}`,
    h("small", "The deeper the colour, the more often correct."),
    table(
      ["Model", ...types.map(stated)],
      models.map((model) => [stated(model), ...types.map((type) => cell(type, model))]),
    ),
  );
}

/** Savings have a card of their own, since a decision's cost needs far more decimal places. */
function savings(answer) {
  const rows = answer.data.rows.filter((row) => row.verdict !== "keep");
  const figure = figuresOf(answer);
  const { money } = dollarsLike(rows.map((row) => row.monthly_saving_usd ?? row.saving_usd));
  const cells = (row) => [
    stated(row.decision_type),
    row.proposed,
    badge(row.verdict),
    figure(money(row.saving_usd)),
    figure(money(row.monthly_saving_usd)),
  ];
  return (
    rows.length > 0 &&
    card(
      "What the proposed models would save",
      table(
        ["Decision type", "Proposed", "Verdict", "So far", "A month, at the recent volume"],
        rows.map(cells),
        2,
      ),
    )
  );
}

function advice(answer, row, path, cascades) {
  const figure = figuresOf(answer, path);
  const of = (name) => `models/${row.models.findIndex((each) => each.model === name)}/`;
  const { money } = dollarsLike(row.models.map((each) => each.cost_per_decision_usd));
  const moves = row.verdict !== "keep";
  function model(name) {
    const its = row.models.find((each) => each.model === name);
    return figure(
      [
        name,
        h("small", `${outOf(its.correct, its.decisions)} correct, ${money(its.cost_per_decision_usd)} each`),
      ],
      `${of(name)}correct`,
      whole(`${of(name)}decisions`),
    );
  }
  const points = row.models
    .filter((each) => each.cost_per_decision_usd != null)
    .map((each) => ({
      name: each.model,
      cost: each.cost_per_decision_usd,
      rate: each.correct_rate,
      interval: each.correct_rate_ci,
      tone: each.model === row.current ? "current" : each.model === row.proposed ? "good" : null,
      title: `${each.model}: ${percent(each.correct_rate)} correct at ${money(each.cost_per_decision_usd)} a decision`,
      open: () => open(answer, selectionsOf(answer, `${path}${of(each.model)}decisions`)),
    }));
  const chart = (all) => all.length > 0 && scatter("Correct rate against cost per decision", all);
  function withCascades(found) {
    const more = cascadePoints(found, row.decision_type, money);
    return more.length > 0 && chart([...points, ...more]);
  }
  return card(
    null,
    h("div.row.apart", h("h2", stated(row.decision_type)), badge(row.verdict)),
    points.length > 0 && h("small", "Correct rate, against cost per decision"),
    whenKnown(cascades, withCascades, chart(points)),
    h("p", row.reason),
    facts([
      ["Current", model(row.current)],
      ["Proposed", moves && model(row.proposed)],
      [
        "Cheaper",
        moves &&
          figure(
            row.cost_ratio ? `${row.cost_ratio.toFixed(1)} times` : "free",
            ...[row.current, row.proposed].map((name) => side(`${of(name)}decisions`, name)),
          ),
      ],
      ["Needs", row.samples_needed && figure(`${counted(row.samples_needed, "more sample")} of each`)],
      ["Next to try", row.verdict === "switch" && row.next_to_try && model(row.next_to_try)],
      ["Method", METHODS[row.method]],
    ]),
    moves &&
      h(
        "a",
        {
          href: link("/compare", {
            ...filters,
            ...own("margin"),
            decision_type: row.decision_type,
            model: undefined,
            baseline: row.current,
            candidate: row.proposed,
          }),
        },
        "Compare the two",
      ),
    whenKnown(cascades, (found) => cascadeList(found, row.decision_type, money)),
  );
}
