import { dollarsLike } from "../amounts.js";
import { ask, link, own } from "../api.js";
import { inSignoz } from "../content.js";
import { card, facts, h, table, warnings } from "../dom.js";
import { figuresOf } from "../receipt.js";
import { spanTree } from "../span-tree.js";
import { count, counted, moment, stated, UNKNOWN } from "../words.js";
import { marks } from "./runs.js";

export const title = "One run";

const CHARGES = 200;
const DESCRIPTION = {
  service: "Service",
  deployment: "Deployment",
  agent: "Agent",
  key: "Key",
  conversation: "Conversation",
  tool_path: "Tools",
  run: "Suite's run",
  case: "Case",
  id: "Id",
};

export async function draw() {
  const answer = await ask(`runs/${encodeURIComponent(own("id").id?.trim() || "-")}`);
  const { data } = answer;
  const figure = figuresOf(answer);
  const shown = data.charges.slice(0, CHARGES);
  const { money } = dollarsLike(shown.map((its) => its.cost_usd));
  const tokens = (its, number) => its.time && figure(number == null ? UNKNOWN : count(number));
  const charge = (its) => [
    [its.time ? stated(its.model) : `${its.kind} cost`, h("small", its.cost_origin.replaceAll("_", " "))],
    its.agent,
    its.tool,
    [
      tokens(its, its.input_tokens),
      its.cached_input_tokens > 0 && h("small", `${count(its.cached_input_tokens)} cached`),
    ],
    tokens(its, its.output_tokens),
    figure(money(its.cost_usd)),
  ];
  const decisions = data.decisions.map((id) => h("div", h("a", { href: link("/decision", { id }) }, id)));
  return [
    h(
      "div.columns",
      h(
        "section.card.lead",
        h(
          "div",
          h("small", moment(data.time)),
          h("p.big", figure(dollarsLike(data.spend_usd).spend(data.spend_usd, data.cost_usd == null))),
          h("small", counted(data.calls, "call")),
        ),
        h("div.row", marks(data)),
        inSignoz(data),
      ),
      card(
        null,
        facts([
          ...Object.entries(DESCRIPTION).map(([key, name]) => [name, data[key]]),
          ...Object.entries(data.labels),
          ["Decisions", decisions.length > 0 && decisions],
        ]),
      ),
    ),
    warnings(answer),
    card(
      data.charges.length > CHARGES
        ? `The first ${CHARGES} of its calls and other costs`
        : "Calls and other costs",
      table(["For", "Agent", "Tool", "Input tokens", "Output tokens", "Cost"], shown.map(charge), 3),
    ),
    data.trace_id &&
      (await spanTree(data.trace_id, { calls: data.charges.filter((its) => its.time), grades: [] })),
  ];
}
