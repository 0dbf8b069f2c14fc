// Dollars, as the pages show them. The amounts on a card share their decimal places.

import { UNKNOWN } from "./words.js";

const dollars = (size, least, most = least) =>
  `$${size.toLocaleString("en-US", { minimumFractionDigits: least, maximumFractionDigits: most })}`;

/** Gives ways to write dollars, all with the decimal places that show three digits of the least of `amounts`. */
export function dollarsLike(...amounts) {
  const sizes = amounts.flat(Infinity).filter(Boolean).map(Math.abs);
  const least = sizes.reduce((a, b) => Math.min(a, b), 1);
  const places = Math.min(2 - Math.floor(Math.log10(least)), 14);
  const unit = 10 ** -places;
  // An amount that is too small for these places must not pass for nothing.
  const unsigned = (size) =>
    size > 0 && size < unit / 2 ? `<${dollars(unit, places)}` : dollars(size, places);
  const money = (usd) => (usd == null ? UNKNOWN : (usd < 0 ? "−\u2060" : "") + unsigned(Math.abs(usd)));
  return {
    money,
    signedMoney: (usd) => (usd > 0 ? "+" : "") + money(usd),
    spend: (usd, unpriced) => (unpriced && !usd ? UNKNOWN : money(usd) + (unpriced ? "+" : "")),
    perCorrect: (row) => (row.correct ? money(row.cost_per_correct_usd) : "none correct"),
  };
}

/** The only amount on its card. */
export const loneMoney = (usd) => dollarsLike(usd).money(usd);

/** A price is shown whole, so that a cost can be worked out from it. */
export const price = (usd) => dollars(usd, 2, 12);
