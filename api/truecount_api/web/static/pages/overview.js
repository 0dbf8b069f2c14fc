import { ask, filters, link, scope } from "../api.js";
import { roundMoney, roundPercent, trend } from "../charts.js";
import { badge, card, facts, h, warnings } from "../dom.js";
import { firstSteps } from "../first-steps.js";
import { figuresOf, open } from "../receipt.js";
import { between, counted, money, outOf, perCorrect, percent, SOURCES, spend } from "../words.js";

export const title = "What a correct decision costs";
export const bar = { withSource: true };

const KINDS = { model: "On models", tool: "On tools", human: "On people", other: "On other things" };
const LENGTHS = { hour: 3600e3, day: 86400e3, week: 7 * 86400e3 };

export async function draw() {
  const source = filters.source?.[0] ?? "math";
  const second = source === "reality" ? "math" : "reality";
  const [main, beside, judges, spent, correction, series] = await Promise.all([
    ask("headline", filters),
    ask("headline", { ...filters, source: second }),
    ask("judges", { ...scope, grader: undefined }),
    ask("spend", { ...scope, by: "kind" }),
    ask("correction", { ...filters, source }),
    overTime(source),
  ]);
  if (main.warnings.some((warning) => warning.code === "empty_store")) return firstSteps();
  return [
    h("div.columns", headline(main, "lead"), headline(beside, "beside"), opinion(judges)),
    warnings(main, beside),
    series.answer.data.rows.some((row) => row.decisions) && trends(series, source),
    h("div.columns", spending(spent), flattery(correction, source)),
  ];
}

async function overTime(source) {
  const by = async (unit) => ({ unit, answer: await ask("breakdown", { ...filters, source, by: unit }) });
  const days = await by("day");
  const { length } = days.answer.data.rows;
  return length > 180 ? by("week") : length > 2 ? days : by("hour");
}

function headline(answer, kind) {
  const { data } = answer;
  const figure = figuresOf(answer, { ...filters, source: data.source });
  const heading = h("div", h("h2", `By ${data.source}`), h("small", SOURCES[data.source]));
  if (!data.decisions)
    return h(`section.card.${kind}`, heading, h("p.soft", `No decision here has a ${data.source} grade.`));
  const clustered = data.interval_method === "wilson" ? "" : ", clustered by case";
  return h(
    `section.card.${kind}`,
    heading,
    h(
      "div",
      h("p.big", figure(perCorrect(data))),
      h("small", "per correct decision, wrong answers included"),
    ),
    facts([
      ["95% CI", data.cost_per_correct_ci && figure(data.cost_per_correct_ci.map(money).join(" to "))],
      ["Correct", figure(outOf(data.correct, data.decisions), { verdict: "correct" })],
      ["Rate", figure([percent(data.correct_rate), h("small", between(data.correct_rate_ci) + clustered)])],
      ["Spend", figure(spend(data))],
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
  const figure = figuresOf(answer, {
    ...scope,
    source: "ai_judge",
    grader: judge.grader,
    evaluation: judge.evaluation,
  });
  const passed =
    judge.checked - judge.wrong - judge.false_fails + judge.false_passes + judge.unchecked_passed;
  return h(
    "section.card.opinion",
    heading,
    h(
      "div",
      h("p.big", figure(percent(passed / judge.judged))),
      h("small", `passed by ${judge.grader ?? "an unnamed judge"}, on ${judge.evaluation}`),
    ),
    judge.wrong > 0 &&
      h(
        "p",
        "It passed ",
        figure(outOf(judge.false_passes, judge.wrong)),
        ` ${judge.wrong === 1 ? "answer that is" : "answers that are"} known to be wrong.`,
      ),
    h(
      "a",
      { href: link("/judges", scope) },
      answer.data.rows.length > 1 ? "All judges and their questions" : "How far to trust it",
    ),
  );
}

function trends({ unit, answer }, source) {
  const rows = answer.data.rows.filter((row) => row.decisions);
  const name = (row) => row[unit].slice(0, 16).replace("T", " ");
  function point(its, value, shown) {
    const [first, last] = [its[0], its.at(-1)];
    const at = Date.parse(last[unit]);
    const end = new Date(at + LENGTHS[unit]).toISOString();
    const period = { from: first[unit], to: unit === "hour" ? end : end.slice(0, 10) };
    const title = `${first === last ? "" : `${name(first)} to `}${name(last)}: ${shown(value)}`;
    return {
      at,
      name: name(last),
      value,
      title,
      open: () => open(answer, { ...filters, source, ...period }),
    };
  }
  const rates = rows.map((row) => ({
    ...point([row], row.correct_rate, percent),
    interval: row.correct_rate_ci,
  }));
  const costs = costsPerCorrect(rows).map(({ its, usd }) => point(its, usd, money));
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
    const { spend_usd, cost_per_correct_usd, correct } = rows[end];
    // Unpriced decisions are not in the quotient. Where it is 0 it cannot say how many are, so take the fewest.
    const priced = cost_per_correct_usd
      ? Math.round(spend_usd / cost_per_correct_usd)
      : Math.max(correct - rows[end].unpriced, 1);
    return { its, usd: its.reduce((sum, row) => sum + row.spend_usd, 0) / priced };
  });
}

function spending(answer) {
  const { data } = answer;
  const figure = figuresOf(answer, scope);
  const kinds = data.rows.filter((row) => row.spend_usd);
  const known = (usd) => spend({ spend_usd: usd, unpriced: data.unpriced_calls });
  return card(
    "Every dollar, once",
    facts([
      ["In all", figure(`${known(data.spend_usd)} on ${counted(data.calls, "call")}`)],
      ["Graded", figure(known(data.graded_usd))],
      ["Ungraded", figure(known(data.ungraded_usd))],
      ["Graders' own", figure(known(data.grader_usd))],
      ...(kinds.some((row) => row.kind !== "model") ? kinds : []).map((row) => [
        KINDS[row.kind],
        figure(known(row.spend_usd)),
      ]),
      ["Of unknown cost", data.unpriced_calls > 0 && figure(`${counted(data.unpriced_calls, "call")}`)],
    ]),
  );
}

function flattery(answer, source) {
  const { data } = answer;
  const figure = figuresOf(answer, { ...filters, source });
  return card(
    "The flattering figure",
    h(
      "p.soft",
      "It leaves out what wrong answers cost, and counts a decision twice when two sources pass it.",
    ),
    facts([
      ["Flattering", figure(perCorrect(data.naive))],
      ["True", figure(perCorrect(data.true))],
      ["Factor", data.factor != null && figure(`${data.factor.toFixed(2)} times`)],
    ]),
  );
}
