import { ask, link, own } from "../api.js";
import { badge, card, facts, h, table, warnings } from "../dom.js";
import { field, form } from "../forms.js";
import { figuresOf } from "../receipt.js";
import {
  between,
  count,
  counted,
  duration,
  money,
  outOf,
  percent,
  points,
  stated,
  UNKNOWN,
} from "../words.js";

export const title = "The suite, and whether fixes hold";
export const controls = () =>
  form("Apply", field("Runs from", "from", "90d, or a date"), field("To", "to", "now"));

const SHOWN = 500;

export async function draw() {
  const period = own("from", "to", "tz");
  const [loop, suite] = await Promise.all([ask("loop", period), ask("suite", period)]);
  const { rows } = suite.data;
  const figure = figuresOf(suite, { ...period, layer: "all" });
  const line = (row) => [
    h("a", { href: link("/decisions", { case: row.case, layer: "all" }) }, row.case),
    [badge(row.advice), row.advice !== "keep" && h("small", row.why)],
    row.last_caught?.slice(0, 10) ?? "never",
    row.last_review ?? "never",
    row.compatible ? "yes" : "no",
    ...[count(row.duplicates.length), percent(row.flakiness), money(row.cost_per_trial_usd)].map((text) =>
      figure(text, { case: row.case }),
    ),
  ];
  const header = ["Case", "Advice", "Last caught", "Reviewed", "Fits", "Duplicates", "Flaky", "A trial"];
  return [
    h("div.columns", measures(loop)),
    loop.data.rows.length > 0 &&
      card(
        "Promoted clusters, online",
        table(
          ["Cluster", "Verdict", "Before", "After"],
          loop.data.rows.map((row) => fix(loop, row)),
          2,
        ),
      ),
    warnings(loop, suite),
    rows.length
      ? card(
          `${count(Math.min(rows.length, SHOWN))} of ${counted(rows.length, "case")}`,
          table(header, rows.slice(0, SHOWN).map(line), 3),
        )
      : card("No case has run yet"),
  ];
}

function measures(answer) {
  const { data } = answer;
  const shown = (heading, pairs) =>
    card(heading, facts(pairs.map(([name, text]) => [name, figuresOf(answer)(text)])));
  const each = (number) => number?.toFixed(1) ?? UNKNOWN;
  return [
    shown("From a failure to a case", [
      ["To a candidate", duration(data.seconds_to_candidate)],
      ["To a case", duration(data.seconds_to_case)],
      ["Duplicates", `${percent(data.duplicate_rate)}; ${count(data.refused_duplicates)} refused`],
      ["Manual steps a case", each(data.manual_steps_per_case)],
    ]),
    shown("What the suite covers", [
      ["Failure modes", `${count(data.failure_modes)}, ${each(data.failure_modes_per_usd)} a dollar`],
      ["Slices", `${count(data.slices)}, ${each(data.slices_per_usd)} a dollar`],
      ["One pass costs", money(data.suite_cost_usd)],
      [
        "Only simulation found",
        outOf(data.passed_in_replay + data.never_replayed, data.interactive_failures),
      ],
    ]),
    shown(
      "What changed when a result did",
      Object.entries(data.differences).map(([name, size]) => [name, count(size)]),
    ),
  ];
}

function fix(answer, row) {
  const figure = figuresOf(answer, { decision_type: row.decision_type });
  const rate = (side) =>
    side && figure([percent(side.rate), h("small", outOf(side.failures, side.decisions))]);
  return [
    [
      row.reason ?? "No reason is stated",
      " ",
      badge(row.status),
      h("small", [stated(row.decision_type), row.evaluation].filter(Boolean).join(" · ")),
    ],
    [
      row.verdict && badge(row.verdict),
      h("small", [row.why, between(row.difference_ci, points)].filter(Boolean).join(" ")),
    ],
    rate(row.before),
    rate(row.after),
  ];
}
