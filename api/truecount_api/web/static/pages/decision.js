import { dollarsLike, loneMoney, price } from "../amounts.js";
import { ask, own } from "../api.js";
import { content, inSignoz } from "../content.js";
import { badge, card, facts, h, onDemand, table, warnings } from "../dom.js";
import { figuresOf } from "../receipt.js";
import { spanTree } from "../span-tree.js";
import { count, counted, moment, stated, UNKNOWN } from "../words.js";
import { verdicts } from "./decisions.js";

export const title = "One decision";

const TRACES = 5,
  CALLS = 200;
const DESCRIPTION =
  "decision_type model lead_model service deployment difficulty layer run case trial conversation agent_revision response_id id".split(
    " ",
  );

export async function draw() {
  const answer = await ask(`decisions/${encodeURIComponent(own("id").id?.trim() || "-")}`);
  const { data } = answer;
  const figure = figuresOf(answer);
  const tokens = (number) => figure(number == null ? UNKNOWN : count(number));
  const traces = [...new Set([data.trace_id, ...data.calls.map((call) => call.trace_id)])].filter(Boolean);
  const shownCalls = data.calls.slice(0, CALLS);
  const ofCalls = dollarsLike(
    shownCalls.map((its) => [its.cost_usd, its.usage.map((part) => part.cost_usd)]),
  );
  const ofOthers = dollarsLike(data.costs.map((its) => its.cost_usd));
  const related = (its) =>
    h("small", `${its.joined ? "Joined" : "Kept apart"}: span ${its.span_id}. ${its.why}`);
  const rate = (its) =>
    its.rate_usd == null
      ? ""
      : ` at ${price(its.rate_usd)} per ${count(its.per)}: ${ofCalls.money(its.cost_usd)}`;
  const part = (its) => h("small", `${count(its.count)} ${its.part.replaceAll("_", " ")}${rate(its)}`);
  const cost = (its) => [its.kind, its.name, figure(ofOthers.money(its.cost_usd))];
  const call = (its) => [
    [
      stated(its.model),
      " ",
      its.failed && badge("failed"),
      h("small", its.response_id),
      h("small", its.note),
      its.related.map(related),
    ],
    [its.cost_origin.replaceAll("_", " "), its.tier && `, ${its.tier} tier`, its.usage.map(part)],
    tokens(its.input_tokens),
    tokens(its.output_tokens),
    figure(ofCalls.money(its.cost_usd)),
  ];
  const grade = (its) => [
    [its.evaluation, h("small", [its.grader, its.grader_revision].filter(Boolean).join(" "))],
    [its.source, ["ai_judge", "human"].includes(its.source) && h("small", "opinion")],
    [badge(its.outcome), h("small", its.reason ?? its.error), h("small", its.explanation)],
    scoring(its),
    [its.standing ? "Stands" : "Does not stand", h("small", its.why)],
    moment(its.time),
  ];
  return [
    h(
      "div.columns",
      h(
        "section.card.lead",
        h(
          "div",
          h("small", moment(data.time)),
          h("p.big", figure(loneMoney(data.cost_usd))),
          h("small", data.cost_origin.replaceAll("_", " ")),
        ),
        verdicts(data),
        inSignoz(data),
      ),
      card(
        null,
        facts([
          ...DESCRIPTION.map((key) => [key.replaceAll("_", " "), data[key]]),
          ...Object.entries(data.labels),
        ]),
      ),
    ),
    warnings(answer),
    card(
      null,
      onDemand("What was asked and answered", async () => content(data)),
    ),
    card(
      "Grades",
      table(["Evaluation", "Source", "Outcome", "Stated", "Standing", "Time"], data.grades.map(grade)),
    ),
    data.calls.length > 0 &&
      card(
        data.calls.length > CALLS ? `The first ${CALLS} of ${count(data.calls.length)} calls` : "Calls",
        table(["Model", "Cost from", "Input tokens", "Output tokens", "Cost"], shownCalls.map(call), 3),
      ),
    data.costs.length > 0 && card("Other costs", table(["Kind", "Name", "Cost"], data.costs.map(cost), 1)),
    await Promise.all(traces.slice(0, TRACES).map((id) => spanTree(id, data))),
    traces.length > TRACES && h("p.soft", `It has ${counted(traces.length - TRACES, "more trace")}.`),
  ];
}

/** A label that the service knows decides by itself, so the threshold is given as a fact and not as the cause. */
function scoring({ label, value, threshold, lower_is_better }) {
  const limit = `Threshold: ${lower_is_better ? "at most" : "at least"} ${threshold}`;
  return [
    value != null && h("div", `Score: ${value}`),
    label != null && h("div", `Label: ${label}`),
    value != null && h("small", threshold != null ? limit : lower_is_better && "Lower is better"),
  ];
}
