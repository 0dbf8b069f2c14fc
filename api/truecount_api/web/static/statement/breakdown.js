// A statement's reported figures by one key. By a label, that is a chargeback.

import { dollarsLike } from "../amounts.js";
import { link } from "../api.js";
import { card, h, table } from "../dom.js";
import { count, percent } from "../words.js";
import { rounding } from "./prose.js";

const MOST_VALUES = 50;
const ADDED = ["decisions", "correct", "spend_usd", "unpriced", "all_spend_usd", "unpriced_calls"];
const HEADER = ["", "Decisions", "Correct", "Graded spend", "Per correct", "All spend", "Share"];

const summed = (rows) =>
  Object.fromEntries(ADDED.map((name) => [name, rows.reduce((sum, row) => sum + row[name], 0)]));

export function breakdown(statement, { by, rows }) {
  const { start, end, tz, filters, then, all_spend_usd } = statement;
  const isLabel = by.startsWith("label.");
  const name = isLabel ? by.slice("label.".length) : by.replaceAll("_", " ");
  const stated = rows.filter((row) => row.kind === "stated");
  const rest = stated.splice(MOST_VALUES);
  const parts = [
    ...stated,
    ...(rest.length ? [{ ...summed(rest), kind: "rest" }] : []),
    ...rows.filter((row) => row.kind !== "stated"),
  ];
  const total = { ...summed(rows), ...then, all_spend_usd };
  const { money, spend } = dollarsLike(all_spend_usd / 10);
  const { perCorrect } = dollarsLike([...parts, total].map((row) => row.cost_per_correct_usd));

  function title({ kind, value }) {
    const selected = { ...filters, from: start, to: end, tz, source: then.source, [by]: value };
    const href = link("/decisions", selected);
    if (kind === "stated") return h("a", { href }, h("bdi", value));
    if (kind === "unclaimed")
      return h("em", h("a", { href }, isLabel ? `Unclaimed: no ${name}` : `No ${name} stated`));
    return h("em", kind === "erased" ? "Erased since closing" : `The other ${count(rest.length)}`);
  }
  const figures = (row) => [
    count(row.decisions),
    count(row.correct),
    spend(row.spend_usd, row.unpriced),
    row.decisions > 0 && row.kind !== "rest" && perCorrect(row),
    spend(row.all_spend_usd, row.unpriced_calls),
    all_spend_usd > 0 && percent(row.all_spend_usd / all_spend_usd),
  ];
  const roundingOf = (column) =>
    rounding(
      money,
      parts.map((row) => row[column]),
      total[column],
    );
  const notes = [
    rest.length > 0 && "The workbook has every row.",
    roundingOf("spend_usd") || roundingOf("all_spend_usd"),
  ].filter(Boolean);
  return card(
    `${isLabel ? "Chargeback by" : "By"} ${name}`,
    table(
      HEADER,
      [
        ...parts.map((row) => [title(row), ...figures(row)]),
        ["Total", ...figures(total)].map((text) => h("strong", text)),
      ],
      HEADER.length - 1,
    ),
    notes.length > 0 && h("small", notes.join(" ")),
  );
}
