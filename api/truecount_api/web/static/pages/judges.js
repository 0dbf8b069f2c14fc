import { withToken } from "../access.js";
import { loneMoney } from "../amounts.js";
import { ask, here, own, scope } from "../api.js";
import { content, inSignoz } from "../content.js";
import { badge, card, facts, h, onDemand, table, warnings } from "../dom.js";
import { choice, field, form } from "../forms.js";
import { askForFigures, figuresOf, whole } from "../receipt.js";
import { between, count, moment, outOf, percent, points, stated, UNKNOWN } from "../words.js";

export const title = "How far the judges can be trusted";
export const bar = { withSource: false };
export const controls = () =>
  form(
    "Check",
    choice("Held against", "against", ["any", "math", "reality", "provable", "human"]),
    here.getAll("correctness").length < 2 &&
      field("Asks whether it is correct", "correctness", "an evaluation, or none"),
  );

const asked = { ...scope, ...own("against", "correctness"), correctness: here.getAll("correctness") };

export async function draw() {
  const answer = await askForFigures("judges", asked);
  const { rows } = answer.data;
  if (!rows.length) return card("No judge has graded these decisions");
  const unchecked = rows.some((row) => row.unchecked);
  return [
    rows.map((row, at) => judge(figuresOf(answer, `rows/${at}/`), row)),
    warnings(answer),
    card(
      "Audit",
      h(
        "p.soft",
        unchecked
          ? "A random sample of what only a judge has seen, without its verdict."
          : "Everything that the judges saw has been checked.",
      ),
      unchecked && onDemand("Draw a sample", sample),
    ),
  ];
}

function judge(figure, row) {
  const error = (heading, rate, interval, counts, paths) =>
    h(
      "div",
      h("small", heading),
      h("p.big", figure(percent(rate), ...paths)),
      h("small", [counts, between(interval)].filter(Boolean).join(", ")),
    );
  const model = (its, at) => [
    [stated(its.model), " ", its.own_family && badge("own_family")],
    figure(
      [outOf(its.false_passes, its.wrong), h("small", between(its.false_pass_rate_ci))],
      `models/${at}/false_passes`,
      whole(`models/${at}/wrong`),
    ),
    figure(
      outOf(its.false_fails, its.checked - its.wrong),
      `models/${at}/false_fails`,
      whole(`models/${at}/right`),
    ),
    figure(points(its.leniency), `models/${at}/checked`),
  ];
  const estimate = row.estimated_correct_rate;
  return card(
    null,
    h(
      "div.row",
      h("h2", `${row.grader ?? "An unnamed judge"}, on ${row.evaluation}`),
      row.grader_revision && badge("revision", row.grader_revision),
      row.favours_own_family && badge("own_family_favoured"),
    ),
    h(
      "div.columns",
      error(
        "Wrong answers that it passed",
        row.false_pass_rate,
        row.false_pass_rate_ci,
        outOf(row.false_passes, row.wrong),
        ["false_passes", whole("wrong")],
      ),
      error(
        "Right answers that it failed",
        row.false_fail_rate,
        row.false_fail_rate_ci,
        outOf(row.false_fails, row.checked - row.wrong),
        ["false_fails", whole("right")],
      ),
      facts([
        ["Checked", figure(outOf(row.checked, row.judged), "checked", whole("judged"))],
        ["Kappa", figure(row.kappa?.toFixed(2) ?? UNKNOWN, "checked")],
        [
          "Cost",
          figure([
            loneMoney(row.cost_usd),
            row.apportioned_usd > 0 && h("small", "by its share of the answers"),
          ]),
        ],
      ]),
    ),
    estimate != null &&
      h(
        "p",
        badge("estimate"),
        " ",
        figure(`${percent(estimate)} of the other ${count(row.unchecked)}`, "unchecked"),
        ` ${row.asks_correctness ? "are correct" : "deserve a pass"} (${between(row.estimated_correct_rate_ci)}).`,
      ),
    h("small", row.estimate_note),
    table(["Judged model", "Wrong, passed", "Right, failed", "Leniency"], row.models.map(model), 3),
  );
}

const drawing = own("seed");

async function sample() {
  const { data } = await ask("judges/sample", { ...asked, ...drawing, size: 10 });
  return data.rows.map((row) => {
    const status = h("div", { role: "status" });
    function record(label) {
      const { response_id, key, trace_id, span_id, scope, source, evaluation } = row;
      const grade = {
        response_id,
        key,
        trace_id,
        span_id,
        scope,
        source,
        evaluation,
        label,
        time: new Date().toISOString(),
      };
      const send = (its, options) =>
        ask("grades", options, { body: JSON.stringify(its), type: "application/x-ndjson" });
      // A key that several services use matches nothing until one of them is named.
      const isAmbiguous = async () => key && !(await send(grade, { dry_run: true })).data.matched;
      const named = async () => ((await isAmbiguous()) ? { ...grade, key_service: row.service } : grade);
      const told = ({ data }) =>
        data.matched ? badge(label, `Recorded as ${label}`) : "Recorded, but it matches no decision.";
      status.replaceChildren(withToken(async () => told(await send(await named()))));
    }
    async function details() {
      const decision = (await ask(`decisions/${row.decision_id}`)).data;
      return [inSignoz(decision), content(decision)];
    }
    return h(
      "div.card",
      h(
        "p",
        `${stated(row.decision_type)}, ${moment(row.decided_at)}`,
        h("small", row.response_id ?? row.key ?? row.decision_id),
      ),
      onDemand("What was asked and answered", details),
      h("p", "Judge it on this alone: ", h("strong", row.evaluation)),
      h(
        "div.row",
        h("button", { onclick: () => record("correct") }, "Correct"),
        h("button", { onclick: () => record("incorrect") }, "Incorrect"),
      ),
      status,
    );
  });
}
