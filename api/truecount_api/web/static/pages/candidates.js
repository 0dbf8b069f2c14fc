import { dollarsLike } from "../amounts.js";
import { link, own, scope } from "../api.js";
import { badge, card, facts, h, present, table, warnings } from "../dom.js";
import { choice, form } from "../forms.js";
import { askForFigures, figuresOf } from "../receipt.js";
import { review } from "../review.js";
import { count, counted, moment, percent, stated } from "../words.js";

export const title = "What deserves a test case";
export const bar = { withSource: false };

const QUEUES = ["", "failure", "negative_feedback", "rare_path", "cost_outlier", "drift"];
const STATUSES = ["", "open", "promoted", "reopened", "fixed", "dismissed", "all"];

export const controls = () =>
  form("Show", choice("Queue", "queue", QUEUES), choice("Status", "status", STATUSES));

export async function draw() {
  const asked = { ...scope, ...own("queue", "status") };
  const queue = h("div.stack");
  async function redraw() {
    const answer = await askForFigures("candidates", { ...asked, ...own("cursor") });
    const { rows, next, decisions } = answer.data;
    queue.replaceChildren(
      ...present([
        rows.length
          ? rows.map((row, at) => cluster(figuresOf(answer, `rows/${at}/`), row, redraw))
          : card(`No candidate among ${counted(decisions, "decision")}`),
        next && h("a", { href: link("/candidates", { ...asked, cursor: next }) }, "Further candidates"),
        warnings(answer),
      ]),
    );
  }
  await redraw();
  return queue;
}

function cluster(figure, row, redraw) {
  const { money, spend } = dollarsLike(
    row.spend_usd,
    row.examples.map((its) => its.cost_usd),
  );
  const factor = ([name, value]) => [
    name.replace("_", " "),
    [figure(value.toPrecision(3)), " ", row.overridden.includes(name) && badge("overridden")],
  ];
  const example = (its) => [
    h("a", { href: link("/decision", { id: its.decision_id }) }, moment(its.time)),
    stated(its.model),
    its.reason,
    money(its.cost_usd),
  ];
  const { earlier_rate, recent_rate, direction } = row.trend;
  return card(
    null,
    h(
      "div.row",
      h("h2", `${row.rank}. ${row.reason ?? "No reason is stated"}`),
      badge(row.status),
      row.queues.map((queue) => badge(queue)),
    ),
    h(
      "small",
      [stated(row.decision_type), row.evaluation, row.sources.join(", "), row.id].filter(Boolean).join(" · "),
    ),
    h(
      "div.columns",
      facts([
        ["Size", figure(`${counted(row.size, "decision")}, ${percent(row.rate)}`, "size")],
        ["Spend", figure(spend(row.spend_usd, row.unpriced), "size")],
        [
          "Trend",
          [
            figure(`${percent(earlier_rate)}, then ${percent(recent_rate)}`),
            " ",
            direction && badge(direction),
          ],
        ],
        ["Last seen", moment(row.last_seen)],
        ["Cases", row.cases.length > 0 && row.cases.join(", ")],
        ["Merged", row.merged.length > 0 && row.merged.join(", ")],
      ]),
      facts([["Score", figure(row.score.toPrecision(3))], ...Object.entries(row.factors).map(factor)]),
    ),
    row.tool_paths.length > 0 &&
      table(
        ["Tool path", "Size"],
        row.tool_paths.map((its) => [h("code", its.path), count(its.size)]),
        1,
      ),
    h(
      "details",
      h("summary", "Examples"),
      table(["Time", "Model", "Reason", "Cost"], row.examples.map(example), 1),
    ),
    review(row, redraw),
  );
}
