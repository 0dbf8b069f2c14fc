// Amounts that stand together on a card.

import { UNKNOWN } from "./words.js";

/** Gives ways to write dollars, all with the decimal places that show three digits of the least of `amounts`. */
export function dollarsLike(...amounts) {
  const sizes = amounts.flat(Infinity).filter(Boolean).map(Math.abs);
  const least = sizes.reduce((a, b) => Math.min(a, b), 1);
  const places = Math.min(2 - Math.floor(Math.log10(least)), 14);
  const digits = { minimumFractionDigits: places, maximumFractionDigits: places };
  const money = (usd) =>
    usd == null ? UNKNOWN : `${usd < 0 ? "−\u2060" : ""}$${Math.abs(usd).toLocaleString("en-US", digits)}`;
  return {
    money,
    signedMoney: (usd) => (usd > 0 ? "+" : "") + money(usd),
    spend: (usd, unpriced) => (unpriced && !usd ? UNKNOWN : money(usd) + (unpriced ? "+" : "")),
    perCorrect: (row) => (row.correct ? money(row.cost_per_correct_usd) : "none correct"),
  };
}
