import { ask, filters, own } from "../api.js";
import { badge, card, facts, h, table, warnings } from "../dom.js";
import { figuresOf } from "../receipt.js";
import { chance, counted, duration, METHODS, moment, money, percent, stated } from "../words.js";

export const title = "What has changed lately";
export const bar = { withSource: true };

const SHOWN = 40;
const where = (row) => Object.values(row.slice).map(stated).join(", ") || "all";

export async function draw() {
  const answer = await ask("drift", { ...filters, ...own("by", "reference_from", "reference_to") });
  const { rows, lateness, drifted, untested, method } = answer.data;
  const bound = answer.query.parameters;
  const figure = figuresOf(answer, { ...filters, source: bound.source, from: bound.from, to: bound.to });
  const before = { from: bound.reference_from, to: bound.reference_to };
  const found = rows.filter((row) => row.drifted).length;
  const change = (row) => {
    const shown = row.measure === "cost_per_decision" ? money : percent;
    return [
      [row.measure.replaceAll("_", " "), " ", row.drifted && badge("drifted")],
      where(row),
      figure(shown(row.reference), { ...row.slice, ...before }),
      figure(shown(row.recent), row.slice),
      figure(chance(row.p_value), row.slice),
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
            figure([
              `${counted(answer.data.recent_decisions, "decision")}`,
              h("small", `since ${moment(bound.from)}`),
            ]),
          ],
          [
            "Reference",
            figure(
              [
                `${counted(answer.data.reference_decisions, "decision")}`,
                h("small", `since ${moment(before.from)}`),
              ],
              before,
            ),
          ],
          ["Method", METHODS[method]],
        ]),
      ),
      card(
        `How late ${bound.source} grades come`,
        facts([
          ["Half within", figure(duration(lateness.median_seconds), before)],
          ["99% within", figure(duration(lateness.p99_seconds), before)],
          ["Overdue", figure(`${counted(lateness.overdue_calls, "call")}`)],
        ]),
      ),
    ),
    warnings(answer),
    rows.length > 0 &&
      card(
        "The surest changes",
        table(
          ["Measure", "Slice", "Reference", "Recent", "Adjusted p"],
          rows.slice(0, Math.max(found, SHOWN)).map(change),
          3,
        ),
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
