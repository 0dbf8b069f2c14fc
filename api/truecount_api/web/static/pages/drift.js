import { dollarsLike } from "../amounts.js";
import { filters, own } from "../api.js";
import { badge, card, facts, h, table, warnings } from "../dom.js";
import { askForFigures, figuresOf, side } from "../receipt.js";
import { chance, counted, duration, METHODS, moment, percent, stated } from "../words.js";

export const title = "What has changed lately";
export const bar = { withSource: true };

const SHOWN = 40;
const where = (row) => Object.values(row.slice).map(stated).join(", ") || "all";

export async function draw() {
  const answer = await askForFigures("drift", { ...filters, ...own("by", "reference_from", "reference_to") });
  const { rows, lateness, drifted, untested, method } = answer.data;
  const bound = answer.query.parameters;
  const figure = figuresOf(answer);
  const found = rows.filter((row) => row.drifted).length;
  const listed = rows.slice(0, Math.max(found, SHOWN));
  const isCost = (row) => row.measure === "cost_per_decision";
  const { money } = dollarsLike(listed.filter(isCost).map((row) => [row.reference, row.recent]));
  const change = (row, at) => {
    const shown = isCost(row) ? money : percent;
    const [reference, recent] = [`rows/${at}/reference`, `rows/${at}/recent`];
    const isAdjusted = row.measure === "correct_rate" && Object.keys(row.slice).length === 0;
    return [
      [row.measure.replaceAll("_", " "), " ", row.drifted && badge("drifted")],
      [where(row), isAdjusted && h("small", "at a common mix of types")],
      figure(shown(row.reference), reference),
      figure(shown(row.recent), recent),
      figure(chance(row.p_value), side(reference, "the reference"), side(recent, "the recent window")),
    ];
  };
  return [
    h(
      "div.columns",
      h(
        "section.card.lead",
        h(
          "h2",
          drifted == null
            ? "Too little to compare"
            : `Drift in ${found || "none"} of ${counted(rows.length, "test")}`,
        ),
        facts([
          [
            "Recent",
            figure(
              [counted(answer.data.recent_decisions, "decision"), h("small", `since ${moment(bound.from)}`)],
              "recent_decisions",
            ),
          ],
          [
            "Reference",
            figure(
              [
                counted(answer.data.reference_decisions, "decision"),
                h("small", `since ${moment(bound.reference_from)}`),
              ],
              "reference_decisions",
            ),
          ],
          ["Method", METHODS[method]],
        ]),
      ),
      card(
        `How late ${bound.source} grades come`,
        facts([
          ["Half within", figure(duration(lateness.median_seconds))],
          ["99% within", figure(duration(lateness.p99_seconds))],
          ["Overdue", figure(counted(lateness.overdue_calls, "call"))],
        ]),
      ),
    ),
    warnings(answer),
    rows.length > 0 &&
      card(
        "The surest changes",
        table(["Measure", "Slice", "Reference", "Recent", "Adjusted p"], listed.map(change), 3),
      ),
    untested.length > 0 &&
      card(
        "Untested",
        table(
          ["Measure", "Slice", "Why"],
          untested
            .slice(0, SHOWN)
            .map((row) => [row.measure.replaceAll("_", " "), where(row), row.reason.replace("_", " ")]),
        ),
      ),
  ];
}
