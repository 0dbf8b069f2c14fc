import { ask, filters, link, scope } from "../api.js";
import { roundMoney, roundPercent, trend } from "../charts.js";
import { badge, card, facts, h, warnings } from "../dom.js";
import { figuresOf, open } from "../receipt.js";
import { SOURCES, between, count, money, outOf, perCorrect, percent, spend } from "../words.js";

export const title = "What a correct decision costs";
export const bar = { withSource: true };

const LENGTHS = { hour: 3600e3, day: 86400e3, week: 7 * 86400e3 };

export async function draw() {
  const source = filters.source?.[0] ?? "math";
  const second = source === "reality" ? "math" : "reality";
  const [main, beside, judges, spent, correction, series] = await Promise.all([
    ask("headline", filters),
    ask("headline", { ...filters, source: second }),
    ask("judges", { ...scope, grader: undefined }),
    ask("spend", scope),
    ask("correction", { ...filters, source }),
    overTime(source),
  ]);
  if (main.warnings.some((warning) => warning.code === "empty_store")) return gettingStarted();
  return [
    h("div.columns", headline(main, "lead"), headline(beside, "beside"), opinion(judges)),
    warnings(main, beside),
    series.answer.data.rows.length > 0 && trends(series, source),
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
  if (!data.decisions) return h(`section.card.${kind}`, heading, h("p.soft", `No decision here has a ${data.source} grade.`));
  const clustered = data.interval_method === "wilson" ? "" : ", clustered by case";
  return h(
    `section.card.${kind}`,
    heading,
    h("div", h("p.big", figure(perCorrect(data))), h("small", "per correct decision, wrong answers included")),
    facts([
      ["Correct", figure(outOf(data.correct, data.decisions), { verdict: "correct" })],
      ["Rate", figure([percent(data.correct_rate), h("small", between(data.correct_rate_ci) + clustered)])],
      ["Spend", figure(spend(data))],
      ["Covers", data.coverage != null && figure(`${percent(data.coverage)} of agents' spend`)],
    ]),
  );
}

function opinion(answer) {
  const heading = h("div", h("div.row.apart", h("h2", "By an AI judge"), badge("opinion")), h("small", "Never part of the headline"));
  const [judge] = answer.data.rows.toSorted((a, b) => b.judged - a.judged);
  if (!judge) return h("section.card.opinion", heading, h("p.soft", "No judge has graded these decisions."));
  const figure = figuresOf(answer, { ...scope, source: "ai_judge", grader: judge.grader });
  const passed = judge.checked - judge.wrong - judge.false_fails + judge.false_passes + judge.unchecked_passed;
  return h(
    "section.card.opinion",
    heading,
    h("div", h("p.big", figure(percent(passed / judge.judged))), h("small", `passed by ${judge.grader ?? "an unnamed judge"}`)),
    judge.wrong > 0 && h("p", "It passed ", figure(outOf(judge.false_passes, judge.wrong)), " answers that are known to be wrong."),
    h("a", { href: link("/judges", scope) }, answer.data.rows.length > 1 ? `All ${answer.data.rows.length} judges` : "How far to trust it"),
  );
}

function trends({ unit, answer }, source) {
  const rows = answer.data.rows;
  const points = (value, shown) =>
    rows.map((row) => {
      const at = Date.parse(row[unit]);
      const end = new Date(at + LENGTHS[unit]).toISOString();
      const period = { from: row[unit], to: unit === "hour" ? end : end.slice(0, 10) };
      const name = row[unit].slice(0, 16).replace("T", " ");
      return { at, name, value: row[value], title: `${name}: ${shown(row[value])}`, open: () => open(answer, { ...filters, source, ...period }) };
    });
  const rates = points("correct_rate", percent).map((point, at) => ({ ...point, interval: rows[at].correct_rate_ci }));
  return h(
    "div.columns",
    card(`Cost per correct decision, by ${unit}`, trend("Cost per correct decision", points("cost_per_correct_usd", money), roundMoney)),
    card(`Correct rate and its 95% interval, by ${unit}`, trend("Correct rate", rates, roundPercent, 1)),
  );
}

function spending(answer) {
  const { data } = answer;
  const figure = figuresOf(answer, scope);
  const known = (usd) => spend({ spend_usd: usd, unpriced: data.unpriced_calls });
  return card(
    "Every dollar, once",
    facts([
      ["In all", figure(`${known(data.spend_usd)} on ${count(data.calls)} calls`)],
      ["Graded", figure(known(data.graded_usd))],
      ["Ungraded", figure(known(data.ungraded_usd))],
      ["Graders' own", figure(known(data.grader_usd))],
      ["Of unknown cost", data.unpriced_calls > 0 && figure(`${count(data.unpriced_calls)} calls`)],
    ]),
  );
}

function flattery(answer, source) {
  const { data } = answer;
  const figure = figuresOf(answer, { ...filters, source });
  return card(
    "The flattering figure",
    h("p.soft", "It leaves out what wrong answers cost, and counts a decision twice when two sources pass it."),
    facts([
      ["Flattering", figure(perCorrect(data.naive))],
      ["True", figure(perCorrect(data.true))],
      ["Factor", data.factor != null && figure(`${data.factor.toFixed(2)} times`)],
    ]),
  );
}

function gettingStarted() {
  const code = `import truecount
from truecount import checkers

with truecount.decision("triage") as d:
    answer = "billing"  # Call your model here.
    d.record_response(model="gpt-4o-mini", input_tokens=412, output_tokens=3)
    d.check(checkers.exact("billing"), answer)`;
  return [
    card("Nothing has been received yet", h("p", "Point any OpenTelemetry exporter here:"), h("pre", `export OTEL_EXPORTER_OTLP_ENDPOINT=${location.origin}`)),
    h(
      "div.columns",
      card("Record a decision, and grade it", h("pre", code)),
      card("Or try it with no agent", h("p", "Send a simulated run, or saved OTLP:"), h("pre", `python -m toyworld --endpoint ${location.origin}\ntruecount send PATH --url ${location.origin}`)),
    ),
  ];
}
