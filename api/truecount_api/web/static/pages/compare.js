import { ask, filters, here, link, own } from "../api.js";
import { reach } from "../charts.js";
import { badge, card, facts, h, table, warnings } from "../dom.js";
import { choice, field, form, known } from "../forms.js";
import { COMPARED_BY } from "../parameters.js";
import { figuresOf } from "../receipt.js";
import {
  between,
  chance,
  count,
  counted,
  METHODS,
  money,
  outOf,
  perCorrect,
  percent,
  points,
  signedMoney,
  spend,
  stated,
} from "../words.js";

export const title = "Compare";
export const bar = { withSource: true };

export function controls() {
  const by = choice("Compare by", "by", COMPARED_BY);
  const side = (label, name) => field(label, name, "a name, or 14d..7d", () => known(by.control.value));
  return form(
    "Compare",
    by,
    side("Baseline", "baseline"),
    side("Candidate", "candidate"),
    field("Margin", "margin", "0.05"),
  );
}

export async function draw() {
  if (!here.has("baseline") || !here.has("candidate"))
    return card(null, h("p.soft", "Choose a baseline and a candidate."));
  const answer = await ask("compare", { ...filters, ...own("by", "baseline", "candidate", "margin") });
  const { data, query } = answer;
  const selection = { ...filters, source: data.baseline.source };
  const bound = query.parameters;
  const of = (side) =>
    data.by === "period"
      ? { from: bound[`${side}_from`], to: bound[`${side}_to`] }
      : { [bound.side_key]: bound[side] };
  const both =
    data.by === "period"
      ? { from: bound.from, to: bound.to }
      : { [bound.side_key]: [bound.baseline, bound.candidate] };
  const figure = figuresOf(answer, { ...selection, ...both });

  const side = (name, label) =>
    card(
      null,
      h("div", h("small", label), h("h2", bound[name])),
      h(
        "div",
        h("p.big", figure(percent(data[name].correct_rate), of(name))),
        h("small", between(data[name].correct_rate_ci)),
      ),
      facts([
        ["Correct", figure(outOf(data[name].correct, data[name].decisions), of(name))],
        [
          "Per correct",
          figure(
            [perCorrect(data[name]), h("small", between(data[name].cost_per_correct_ci, money))],
            of(name),
          ),
        ],
        ["Spend", figure(spend(data[name]), of(name))],
      ]),
    );

  const flips = (heading, { count: all, examples }) =>
    all > 0 &&
    card(
      [figure(count(all)), ` ${all === 1 ? "case" : "cases"} ${heading}`],
      table(
        ["Case", "Baseline", "Candidate"],
        examples
          .slice(0, 12)
          .map((flip) => [
            h("a", { href: link("/decisions", { ...selection, ...both, case: flip.case }) }, flip.case),
            ...["baseline", "candidate"].map((name) =>
              figure(percent(flip[`${name}_rate`]), { ...of(name), case: flip.case }),
            ),
          ]),
        2,
      ),
    );

  const slice = (row) => [
    [stated(row.value), " ", row.moved && badge("moved"), h("small", row.key.replace("_", " "))],
    ...["baseline", "candidate"].map((name) =>
      figure(percent(row[`${name}_rate`]), { ...of(name), [row.key]: row.value }),
    ),
    figure(points(row.difference), { [row.key]: row.value }),
    figure(chance(row.p_value), { [row.key]: row.value }),
  ];

  const method = data.paired ? "paired by case" : `unpaired${data.mix_adjusted ? ", at a common mix" : ""}`;
  return [
    h(
      "section.card.lead",
      h("div.row", h("h2", `Verdict, by ${selection.source}`), badge(data.verdict)),
      h("p", data.reason),
      data.difference_ci && reach(data.difference, data.difference_ci, data.margin, points),
      facts([
        ["Correct rate", figure([points(data.difference), h("small", between(data.difference_ci, points))])],
        [
          "Cost per correct",
          figure([
            signedMoney(data.cost_per_correct_difference_usd),
            h("small", between(data.cost_per_correct_difference_ci, signedMoney)),
          ]),
        ],
        ["Test", figure(`${method}, p ${chance(data.p_value)}`)],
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
    h("div.columns", side("baseline", "Baseline"), side("candidate", "Candidate")),
    data.slices.length > 0 &&
      card(
        "Slices",
        table(["Slice", "Baseline", "Candidate", "Difference", "Adjusted p"], data.slices.map(slice), 4),
      ),
    h("div.columns", flips("regressed", data.regressed), flips("improved", data.improved)),
  ];
}
