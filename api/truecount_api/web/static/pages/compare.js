import { dollarsLike } from "../amounts.js";
import { filters, here, own } from "../api.js";
import { reach } from "../charts.js";
import { badge, card, facts, h, table, warnings } from "../dom.js";
import { choice, field, form, known } from "../forms.js";
import { COMPARED_BY } from "../parameters.js";
import { askForFigures, figuresOf, priced, side, whole } from "../receipt.js";
import { between, chance, counted, METHODS, outOf, percent, points, stated } from "../words.js";

export const title = "Compare";
export const bar = { withSource: true };

const SIDES = ["baseline", "candidate"];

export function controls() {
  const by = choice("Compare by", "by", COMPARED_BY);
  const value = (label, name) => field(label, name, "a name, or 14d..7d", () => known(by.control.value));
  return form(
    "Compare",
    by,
    value("Baseline", "baseline"),
    value("Candidate", "candidate"),
    field("Margin", "margin", "0.05"),
  );
}

export async function draw() {
  if (!here.has("baseline") || !here.has("candidate"))
    return card(null, h("p.soft", "Choose a baseline and a candidate."));
  const answer = await askForFigures("compare", {
    ...filters,
    ...own("by", "baseline", "candidate", "margin"),
  });
  const { data, query } = answer;
  const figure = figuresOf(answer);
  const both = (path) => SIDES.map((name) => side(path(name), `the ${name}`));
  const { money, signedMoney, spend, perCorrect } = dollarsLike(
    SIDES.map((name) => [data[name].cost_per_correct_usd, data[name].spend_usd]),
  );

  function arm(name, label) {
    const its = data[name];
    const figure = figuresOf(answer, `${name}/`);
    return card(
      null,
      h("div", h("small", label), h("h2", query.parameters[name])),
      h(
        "div",
        h("p.big", figure(percent(its.correct_rate), "decisions")),
        h("small", between(its.correct_rate_ci)),
      ),
      facts([
        ["Correct", figure(outOf(its.correct, its.decisions), "correct", whole("decisions"))],
        [
          "Per correct",
          figure([perCorrect(its), h("small", between(its.cost_per_correct_ci, money))], priced(its)),
        ],
        ["Spend", figure(spend(its.spend_usd, its.unpriced), priced(its))],
      ]),
    );
  }

  function flips(how) {
    const { count: all, examples } = data[how];
    const flip = (row, at) => [
      row.case,
      ...SIDES.map((name) => figure(percent(row[`${name}_rate`]), `${how}/examples/${at}/${name}_rate`)),
    ];
    return (
      all > 0 &&
      card(
        [figure(counted(all, "case")), ` ${how}`],
        table(["Case", "Baseline", "Candidate"], examples.slice(0, 12).map(flip), 2),
      )
    );
  }

  function slice(row, at) {
    const path = (name) => `slices/${at}/${name}_rate`;
    return [
      [stated(row.value), " ", row.moved && badge("moved"), h("small", row.key.replace("_", " "))],
      ...SIDES.map((name) => figure(percent(row[`${name}_rate`]), path(name))),
      figure(points(row.difference), ...both(path)),
      figure(chance(row.p_value), ...both(path)),
    ];
  }

  const method = data.paired ? "paired by case" : `unpaired${data.mix_adjusted ? ", at a common mix" : ""}`;
  return [
    h(
      "section.card.lead",
      h("div.row", h("h2", `Verdict, by ${data.baseline.source}`), badge(data.verdict)),
      h("p", data.reason),
      data.difference_ci && reach(data.difference, data.difference_ci, data.margin, points),
      facts([
        [
          "Correct rate",
          figure(
            [points(data.difference), h("small", between(data.difference_ci, points))],
            ...both((name) => `${name}/decisions`),
          ),
        ],
        [
          "Cost per correct",
          figure(
            [
              signedMoney(data.cost_per_correct_difference_usd),
              h("small", between(data.cost_per_correct_difference_ci, signedMoney)),
            ],
            ...both((name) => `${name}/${priced(data[name])}`),
          ),
        ],
        ["Test", figure(`${method}, p ${chance(data.p_value)}`, ...both((name) => `${name}/decisions`))],
        ["Method", METHODS[data.method]],
        [
          "Needs",
          data.samples_needed &&
            figure(
              `${counted(data.samples_needed, "more case or decision", "more cases or decisions")} on each side`,
            ),
        ],
      ]),
    ),
    warnings(answer),
    h("div.columns", arm("baseline", "Baseline"), arm("candidate", "Candidate")),
    data.slices.length > 0 &&
      card(
        "Slices",
        table(["Slice", "Baseline", "Candidate", "Difference", "Adjusted p"], data.slices.map(slice), 4),
      ),
    h("div.columns", flips("regressed"), flips("improved")),
  ];
}
