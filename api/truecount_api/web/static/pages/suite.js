import { dollarsLike, loneMoney } from "../amounts.js";
import { link, own } from "../api.js";
import { badge, card, facts, h, table, warnings } from "../dom.js";
import { field, form } from "../forms.js";
import { askForFigures, figuresOf, whole } from "../receipt.js";
import { between, count, counted, duration, outOf, percent, points, stated, UNKNOWN } from "../words.js";

export const title = "The suite, and whether fixes hold";
export const controls = () =>
  form("Apply", field("Runs from", "from", "90d, or a date"), field("To", "to", "now"));

const SHOWN = 500;

export async function draw() {
  const period = own("from", "to", "tz");
  const [loop, suite] = await Promise.all([askForFigures("loop", period), askForFigures("suite", period)]);
  const { rows } = suite.data;
  const figure = figuresOf(suite);
  const { money } = dollarsLike(rows.slice(0, SHOWN).map((row) => row.cost_per_trial_usd));
  const latest = Map.groupBy(
    suite.data.latest.map((its, at) => ({ ...its, at })),
    (its) => its.case,
  );
  const line = (row, at) => [
    h("a", { href: link("/decisions", suite.selections[`rows/${at}/case`].filters) }, row.case),
    latest.get(row.case).map((its) => result(figuresOf(suite, `latest/${its.at}/`), its)),
    [badge(row.advice), row.advice !== "keep" && h("small", row.why)],
    row.last_caught?.slice(0, 10) ?? "never",
    row.last_review ?? "never",
    row.compatible ? "yes" : "no",
    ...[count(row.duplicates.length), percent(row.flakiness), money(row.cost_per_trial_usd)].map((text) =>
      figure(text),
    ),
  ];
  const header = [
    "Case",
    "Latest result",
    "Advice",
    "Last caught",
    "Reviewed",
    "Fits",
    "Duplicates",
    "Flaky",
    "A trial",
  ];
  return [
    h("div.columns", measures(loop)),
    loop.data.rows.length > 0 &&
      card(
        "Promoted clusters, online",
        table(
          ["Cluster", "Verdict", "Before", "After"],
          loop.data.rows.map((row, at) => fix(figuresOf(loop, `rows/${at}/`), row)),
          2,
        ),
      ),
    warnings(loop, suite),
    rows.length
      ? card(
          `${rows.length > SHOWN ? `${count(SHOWN)} of ` : ""}${counted(rows.length, "case")}`,
          table(header, rows.slice(0, SHOWN).map(line), 3),
        )
      : card("No case has run yet"),
  ];
}

function result(figure, { layer, time, scored, passed }) {
  const [tone, word] = !scored
    ? ["error", "no verdict"]
    : passed < scored
      ? ["failed", "failed"]
      : ["correct", "passed"];
  const when = h("small", `${layer}, ${time.slice(0, 10)}`);
  const trials = scored > 0 && figure(`${outOf(passed, scored)} passed`, "passed", whole("scored"));
  return h("div", badge(tone, word), " ", trials, when);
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
      ["One pass costs", loneMoney(data.suite_cost_usd)],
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

function fix(figure, row) {
  const rate = (side) =>
    row[side] &&
    figure(
      [percent(row[side].rate), h("small", outOf(row[side].failures, row[side].decisions))],
      `${side}/failures`,
      whole(`${side}/decisions`),
    );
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
    rate("before"),
    rate("after"),
  ];
}
