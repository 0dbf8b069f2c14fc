// Spend by period, with the dearest values of one key stacked in each bar.

import { dollarsLike } from "./amounts.js";
import { ofSpend } from "./api.js";
import { bars, roundMoney } from "./charts.js";
import { h } from "./dom.js";
import { askForFigures, open, selectionsOf } from "./receipt.js";

const SERIES = 5;
const HOURS = { hour: 1, day: 24, week: 168 };

async function byPeriod() {
  const by = (unit) => askForFigures("spend", { ...ofSpend, by: unit });
  const days = await by("day");
  const [first, last] = [0, -1].map((at) => Date.parse(days.data.rows.at(at).day));
  const length = (last - first) / 86400e3 + 1;
  return length > 120 ? by("week") : length > 2 ? days : by("hour");
}

/** `ranked` will be the spend by that key, the dearest first. `unclaimed` names the row that has no value. */
export async function overTime(ranked, unclaimed) {
  const [totals, { data }] = await Promise.all([byPeriod(), ranked]);
  const [[unit], [key]] = [totals.data.by, data.by];
  const dearest = data.rows.filter((row) => row.spend_usd).slice(0, SERIES);
  if (!dearest.length) return h("p.soft", "None of these calls has a known cost above zero.");
  const values = dearest.map((row) => row[key]);
  const filter = key === "model" ? "call_model" : key;
  const split = await askForFigures("spend", { ...ofSpend, by: `${unit},${key}`, [filter]: values });
  const { spend } = dollarsLike(split.data.rows.map((row) => row.spend_usd));
  const period = (row) => row[unit].slice(0, 16).replace("T", " ");
  const points = (answer, words) =>
    answer.data.rows.map((row, at) => ({
      row,
      value: row.spend_usd,
      title: `${period(row)}, ${words(row)}: ${spend(row.spend_usd, row.unpriced_calls)}`,
      open: () => open(answer, selectionsOf(answer, `rows/${at}/spend_usd`)),
    }));
  const parts = points(split, (row) => row[key] ?? unclaimed)
    .map((part) => ({ ...part, tone: `series${values.indexOf(part.row[key])}` }))
    .sort((a, b) => a.tone.localeCompare(b.tone));
  const within = Map.groupBy(parts, (part) => part.row[unit]);
  const wholes = points(totals, () => "in all").map((whole) => ({
    ...whole,
    at: Date.parse(whole.row[unit]),
    name: period(whole.row),
    parts: within.get(whole.row[unit]) ?? [],
  }));
  const hasRest = data.rest || data.rows.filter((row) => row.spend_usd).length > SERIES;
  return [
    bars(`Spend by ${unit}`, wholes, HOURS[unit] * 3600e3, roundMoney),
    h(
      "div.row",
      values.map((value, at) => h(`span.legend.series${at}`, value ?? unclaimed)),
      hasRest && h("span.legend", "All the rest"),
    ),
    h("small", `Each bar is one ${unit}.`),
  ];
}
