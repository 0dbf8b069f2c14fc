import { dollarsLike } from "../amounts.js";
import { ask, filters, here, link, scope } from "../api.js";
import { roundMoney, roundPercent, trend } from "../charts.js";
import { badge, card, facts, h, warnings } from "../dom.js";
import { firstSteps } from "../first-steps.js";
import { filterBar } from "../forms.js";
import { askForFigures, figuresOf, open, priced, selectionsOf, whole } from "../receipt.js";
import { between, counted, outOf, percent, SOURCES } from "../words.js";
import * as spendPage from "./spend.js";

export const title = "What a correct decision costs";
export const bar = { withSource: true };

const KINDS = { model: "On models", tool: "On tools", human: "On people", other: "On other things" };

export async function draw() {
  const source = filters.source?.[0] ?? "math";
  const second = source === "reality" ? "math" : "reality";
  // The spend page stands in for this one until something is graded.
  const [graded, spent] = await Promise.all([ask("total", { ...scope, level: "all" }), askForSpend()]);
  if (!graded.data.decisions && (spent.data.calls || spent.data.spend_usd)) return asSpendPage();
  const [main, beside, judges, correction, series] = await Promise.all([
    askForFigures("headline", filters),
    askForFigures("headline", { ...filters, source: second }),
    askForFigures("judges", { ...scope, grader: undefined }),
    askForFigures("correction", { ...filters, source }),
    overTime(source),
  ]);
  if (main.warnings.some((warning) => warning.code === "empty_store")) return firstSteps();
  if (!filters.source && !main.data.decisions && beside.data.decisions) return openOn(second);
  return [
    h("div.columns", headline(main, "lead"), headline(beside, "beside"), opinion(judges)),
    warnings(main, beside),
    series.answer.data.rows.some((row) => row.decisions) && trends(series),
    h("div.columns", spending(spent), flattery(correction)),
  ];
}

// Any split gives the parts of the spend, and this one is read from stored sums.
const askForSpend = () => ask("spend", { ...scope, by: "layer" });

function asSpendPage() {
  document.querySelector("h1").textContent = spendPage.title;
  document.title = `${spendPage.title} · Truecount`;
  document.querySelector(".filters").replaceWith(filterBar(spendPage.bar));
  return spendPage.draw();
}

/** The source goes into the address, so that the form and the links to other pages have it too. */
function openOn(source) {
  location.replace(`?${new URLSearchParams([...here, ["source", source]])}`);
  // This page stays busy until the next one takes its place.
  return new Promise(() => {});
}

async function overTime(source) {
  const by = async (unit) => ({
    unit,
    answer: await askForFigures("breakdown", { ...filters, source, by: unit }),
  });
  const days = await by("day");
  const { length } = days.answer.data.rows;
  return length > 180 ? by("week") : length > 2 ? days : by("hour");
}

/** Two decisions give an interval from nothing to $212,964, which would only alarm a reader. */
const costInterval = ([low, high], money) =>
  high > 1000 * low ? "too few cases" : `${money(low)} to ${money(high)}`;

function headline(answer, kind) {
  const { data } = answer;
  const figure = figuresOf(answer);
  const { money, spend, perCorrect } = dollarsLike(
    data.cost_per_correct_usd,
    data.spend_usd,
    data.crashed_usd,
  );
  const heading = h("div", h("h2", `By ${data.source}`), h("small", SOURCES[data.source]));
  if (!data.decisions)
    return h(`section.card.${kind}`, heading, h("p.soft", `No decision here has a ${data.source} grade.`));
  const clustered = data.interval_method === "wilson" ? "" : ", clustered by case";
  return h(
    `section.card.${kind}`,
    heading,
    h(
      "div",
      h("p.big", figure(perCorrect(data), priced(data))),
      h("small", "per correct decision, wrong answers included"),
    ),
    facts([
      [
        "95% CI",
        data.cost_per_correct_ci && figure(costInterval(data.cost_per_correct_ci, money), priced(data)),
      ],
      ["Correct", figure(outOf(data.correct, data.decisions), "correct", whole("decisions"))],
      [
        "Rate",
        figure(
          [percent(data.correct_rate), h("small", between(data.correct_rate_ci) + clustered)],
          "decisions",
        ),
      ],
      ...(data.unpriced
        ? partlyPriced(answer, spend)
        : [["Spend", figure(money(data.spend_usd), "decisions")]]),
      [
        "Crashed",
        data.crashed + data.crashed_usd > 0 &&
          figure([
            `${counted(data.crashed, "run")}, ${money(data.crashed_usd)}`,
            h("small", "in none of the above"),
          ]),
      ],
      ["Covers", data.coverage != null && figure(`${percent(data.coverage)} of agents' spend`)],
    ]),
  );
}

/** Decisions of unknown cost are on neither side of the division, so both sides are shown without them. */
function partlyPriced(answer, spend) {
  const { data, selections } = answer;
  const figure = figuresOf(answer);
  const [known, divisor] = [selections.priced.decisions, selections.priced_correct.decisions];
  const usd = spend(data.spend_usd, known === 0);
  return [
    ["Spend", figure([usd, h("small", `on ${counted(known, "decision")} of known cost`)], "priced")],
    [
      "Divided by",
      divisor > 0 &&
        figure([counted(divisor, "decision"), h("small", "correct, and of known cost")], "priced_correct"),
    ],
    [
      "Cost unknown",
      figure(
        [counted(data.unpriced, "decision"), h("small", "in the rate, but not in the cost")],
        "unpriced",
      ),
    ],
  ];
}

function opinion(answer) {
  const heading = h(
    "div",
    h("div.row.apart", h("h2", "By an AI judge"), badge("opinion")),
    h("small", "Never part of the headline"),
  );
  const [judge] = answer.data.rows.toSorted(
    (a, b) => Number(!a.asks_correctness) - Number(!b.asks_correctness) || b.judged - a.judged,
  );
  if (!judge) return h("section.card.opinion", heading, h("p.soft", "No judge has graded these decisions."));
  const path = `rows/${answer.data.rows.indexOf(judge)}/`;
  const figure = figuresOf(answer, path);
  const passed = answer.selections[`${path}passed`].decisions;
  return h(
    "section.card.opinion",
    heading,
    h(
      "div",
      h("p.big", figure(percent(passed / judge.judged), "passed", whole("judged"))),
      h("small", `passed by ${judge.grader ?? "an unnamed judge"}, on ${judge.evaluation}`),
    ),
    judge.wrong > 0 &&
      h(
        "p",
        "It passed ",
        figure(outOf(judge.false_passes, judge.wrong), "false_passes", whole("wrong")),
        judge.wrong === 1 ? " answer that is known to be wrong." : " answers that are known to be wrong.",
      ),
    h(
      "a",
      { href: link("/judges", scope) },
      answer.data.rows.length > 1 ? "All judges and their questions" : "How far to trust it",
    ),
  );
}

function trends({ unit, answer }) {
  const rows = answer.data.rows
    .map((row, at) => ({ ...row, behind: (name) => selectionsOf(answer, `rows/${at}/${name}`)[0] }))
    .filter((row) => row.decisions);
  const name = (row) => row[unit].slice(0, 16).replace("T", " ");
  function point(its, value, shown, selection) {
    const [first, last] = [its[0], its.at(-1)];
    const title = `${first === last ? "" : `${name(first)} to `}${name(last)}: ${shown(value)}`;
    return {
      at: Date.parse(last[unit]),
      name: name(last),
      value,
      title,
      open: () => open(answer, [selection]),
    };
  }
  const rates = rows.map((row) => ({
    ...point([row], row.correct_rate, percent, row.behind("decisions")),
    interval: row.correct_rate_ci,
  }));
  const quotients = costsPerCorrect(rows);
  const { money } = dollarsLike(quotients.map(({ usd }) => usd));
  const costs = quotients.map(({ its, usd }) => point(its, usd, money, pricedAmong(its)));
  const joined =
    costs.length < rows.length &&
    h("small", "What was spent while none was correct counts in the next point, or in the last.");
  return h(
    "div.columns",
    card(
      `Cost per correct decision, by ${unit}`,
      costs.length
        ? [trend("Cost per correct decision", costs, roundMoney), joined]
        : h("p.soft", "No decision here is both correct and priced."),
    ),
    card(`Correct rate and its 95% interval, by ${unit}`, trend("Correct rate", rates, roundPercent, 1)),
  );
}

/** A row with nothing correct has no quotient, and leaving it out would hide its spend. So it joins a row that has one. */
function costsPerCorrect(rows) {
  const ends = rows.flatMap((row, at) => (row.cost_per_correct_usd == null ? [] : [at]));
  return ends.map((end, at) => {
    const its = rows.slice(at ? ends[at - 1] + 1 : 0, at < ends.length - 1 ? end + 1 : rows.length);
    const { correct, unpriced, behind } = rows[end];
    // The service cannot tell the divisor of a quotient that is 0, so take the least that it can be.
    const divisor = behind("priced_correct")?.decisions ?? Math.max(correct - unpriced, 1);
    return { its, usd: its.reduce((sum, row) => sum + row.spend_usd, 0) / divisor };
  });
}

/** Rows that follow each other differ only in their periods, so their selections join into one. */
function pricedAmong(rows) {
  const parts = rows.map((row) => row.behind(priced(row)));
  return {
    filters: Object.assign({}, ...parts.map((part) => part.filters), { from: parts[0].filters.from }),
    decisions: parts.reduce((sum, part) => sum + part.decisions, 0),
  };
}

/** These are sums over calls, graded or not, so no list of decisions adds up to them. */
function spending(answer) {
  const { data } = answer;
  const figure = figuresOf(answer);
  const paid = Object.keys(KINDS)
    .map((kind) => ({ kind, spend_usd: data[`${kind}_usd`] }))
    .filter((row) => row.spend_usd);
  const kinds = paid.some((row) => row.kind !== "model") ? paid : [];
  const parts = { graded: "Graded", ungraded: "Ungraded", grader: "Graders' own" };
  const { spend } = dollarsLike(
    Object.keys(parts).map((part) => data[`${part}_usd`]),
    kinds.map((row) => row.spend_usd),
  );
  return card(
    "Every dollar, once",
    facts([
      ["In all", figure(`${spend(data.spend_usd, data.unpriced_calls)} on ${counted(data.calls, "call")}`)],
      ...Object.entries(parts).map(([part, name]) => [
        name,
        figure(spend(data[`${part}_usd`], data.unpriced_in[part])),
      ]),
      ...kinds.map((row) => [KINDS[row.kind], figure(spend(row.spend_usd, data.unpriced_calls))]),
      ["Of unknown cost", data.unpriced_calls > 0 && figure(counted(data.unpriced_calls, "call"))],
    ]),
    h("a", { href: link("/spend", scope) }, "Where it goes"),
  );
}

/** The flattering figure is made of what a checker passed, so without that there is none to show. */
function flattery(answer) {
  const { data } = answer;
  if (data.naive.cost_per_correct_usd == null || data.true.cost_per_correct_usd == null) return null;
  const figure = figuresOf(answer);
  const { perCorrect } = dollarsLike(data.naive.cost_per_correct_usd, data.true.cost_per_correct_usd);
  return card(
    "The flattering figure",
    h(
      "p.soft",
      "It leaves out what wrong answers cost, and counts a decision twice when two sources pass it.",
    ),
    facts([
      ["Flattering", figure(perCorrect(data.naive))],
      ["True", figure(perCorrect(data.true), "true/priced")],
      ["Factor", data.factor != null && figure(`${data.factor.toFixed(2)} times`)],
    ]),
  );
}
