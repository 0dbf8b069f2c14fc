import { dollarsLike } from "../amounts.js";
import { filters, own } from "../api.js";
import { badge, card, facts, h, table, warnings } from "../dom.js";
import { field, form, known } from "../forms.js";
import { askForFigures, figuresOf, open, priced, selectionsOf, side } from "../receipt.js";
import { waterfall } from "../waterfall.js";
import { between, percent, stated } from "../words.js";

export const title = "Why it moved";
export const bar = { withSource: true };

const SIDES = ["baseline", "candidate"];
const SLICES_SHOWN = 20;
const KEYS = ["decision_type", "difficulty", "service", "deployment", "lead_model", "agent_revision"];
const EFFECTS = {
  mix: "Mix of slices",
  calls: "Calls a decision",
  tokens: "Tokens a call",
  price: "Price a token",
  other_costs: "Other costs",
  correctness: "Correctness",
};
const PRICE_PARTS = {
  model: "Of price, model choice",
  caching: "Of price, caching",
  rates: "Of price, rates",
};
const BASES = {
  explains_most: "This key explains most of the change.",
  none_stands_out: "No key explains more than chance would.",
};

export function controls() {
  const keys = async () => [...KEYS, ...(await known("labels")).map((name) => `label.${name}`)];
  return form(
    "Explain",
    field("Baseline", "baseline", "the period before"),
    field("Candidate", "candidate", "2026-10, or 7d.."),
    field("Slice by", "by", "what explains most", keys),
  );
}

export async function draw() {
  const asked = { ...filters, ...own("baseline", "candidate", "by"), limit: SLICES_SHOWN };
  const answer = await askForFigures("explain", asked);
  const { data } = answer;
  const figure = figuresOf(answer);
  const sentence = h("h2", data.sentence);
  if (!data.effects) {
    const others = answer.warnings.filter((its) => its.code !== "nothing_correct");
    return [h("section.card.lead", sentence), warnings({ warnings: others })];
  }

  const { money, signedMoney, perCorrect } = dollarsLike(
    SIDES.map((name) => data[name].cost_per_correct_usd),
  );
  const behind = (name, its, under = "") => `${under}${name}/${priced(its[name])}`;
  const both = (its, under) => SIDES.map((name) => side(behind(name, its, under), data.periods[name]));
  const step = (name, value, text, paths) => ({
    name,
    value,
    text,
    open: () => open(answer, selectionsOf(answer, ...paths)),
  });
  const [first, last] = SIDES.map((name) => {
    const usd = data[name].cost_per_correct_usd;
    return step(data.periods[name], usd, money(usd), [behind(name, data)]);
  });
  const effects = Object.entries(data.effects).map(([name, usd]) =>
    step(EFFECTS[name], usd, signedMoney(usd), both(data)),
  );

  function slice(row, name, under) {
    const [main, usd] = Object.entries(row.effects).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]))[0];
    const inPeriod = (period) =>
      row[period].decisions > 0 &&
      figure(
        [perCorrect(row[period]), h("small", `${percent(row[period].share)} of all`)],
        behind(period, row, under),
      );
    return [
      [name, " ", row.presence !== "both" && badge(row.presence)],
      usd !== 0 && EFFECTS[main],
      ...SIDES.map(inPeriod),
      figure(signedMoney(row.change_usd), ...both(row, under)),
    ];
  }
  const rows = data.rows.map((row, at) =>
    slice(row, data.by.map((key) => stated(row[key])).join(", "), `rows/${at}/`),
  );
  if (data.rest) rows.push(slice(data.rest, "(the rest)", "rest/"));

  const change = [signedMoney(data.change_usd), h("small", between(data.change_ci, signedMoney))];
  return [
    h(
      "section.card.lead",
      sentence,
      waterfall("From the baseline's cost per correct to the candidate's", [first, ...effects, last]),
      facts([
        ["Change", figure(change, ...both(data))],
        ...Object.entries(data.price_parts).map(([name, usd]) => [
          PRICE_PARTS[name],
          figure(signedMoney(usd), ...both(data)),
        ]),
        ["Method", "Shapley's split, which is the same in any order"],
      ]),
    ),
    warnings(answer),
    data.by.length > 0 &&
      card(
        `By ${data.by.join(", ")}`,
        BASES[data.by_basis] && h("p.soft", BASES[data.by_basis]),
        table(["Slice", "Mainly", "Baseline", "Candidate", "Adds to the change"], rows, 3),
      ),
  ];
}
