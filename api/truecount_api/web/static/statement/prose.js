// A statement's sentences.

import { loneMoney } from "../amounts.js";
import { counted, duration, percent, stated } from "../words.js";

const NO_END_YEAR = "2100"; // the service ends an open period in this year
const REASONS = {
  period_open: "It was closed before its period had ended, so more work may be added.",
  outcomes_due: "Outcomes were still due when it was closed.",
  delay_unknown: "Outcomes may still have been due: too few had come to tell how late they are.",
};

export const day = (time, timeZone) =>
  new Date(time).toLocaleDateString("en-GB", { timeZone, dateStyle: "medium" });
const clock = (time, timeZone) => new Date(time).toLocaleTimeString("en-GB", { timeZone });
export const when = (time, tz) => `${day(time, tz)}, ${clock(time, tz).slice(0, 5)}`;

/** Whole days are named by the first and the last, since a reader takes an end date to be included. */
export function period({ start, end, tz }) {
  const [hasStart, hasEnd] = [Date.parse(start) > 0, end < NO_END_YEAR];
  if (!hasStart || !hasEnd)
    return `${hasStart ? `From ${when(start, tz)}` : "All time"}${hasEnd ? ` until ${when(end, tz)}` : ""} (${tz})`;
  if ([start, end].some((time) => clock(time, tz) !== "00:00:00"))
    return `${when(start, tz)} until ${when(end, tz)} (${tz})`;
  return `${[...new Set([day(start, tz), day(Date.parse(end) - 1, tz)])].join(" to ")} (${tz})`;
}

export const selection = ({ filters }) =>
  Object.entries(filters)
    .filter(([name]) => !["from", "to", "tz", "source"].includes(name))
    .map(([name, values]) => `${name} = ${values.map(stated).join(" or ")}`)
    .join("; ");

export function whyNoFigure({ cost_per_correct_usd, decisions, correct, source }) {
  if (cost_per_correct_usd != null) return null;
  if (!decisions) return `No decision has a ${source} grade.`;
  if (!correct) return `Of ${counted(decisions, "decision")}, none was correct.`;
  return "None of the correct decisions has a known cost.";
}

export function outlook({ outlook: its, tz }, money) {
  const worst = its.high_usd == null ? "with no upper limit" : `or as high as ${money(its.high_usd)}`;
  return [
    REASONS[its.reason],
    its.usual_delay_seconds &&
      its.due_until &&
      `Outcomes usually come within ${duration(its.usual_delay_seconds)}, so they were due until ${when(its.due_until, tz)}.`,
    its.ungraded_runs &&
      `${counted(its.ungraded_runs, "run")}, costing ${loneMoney(its.ungraded_usd)}, had no outcome yet.`,
    its.may_be_overturned && `${counted(its.may_be_overturned, "verdict")} could still be overturned.`,
    its.low_usd != null &&
      its.ungraded_runs + its.may_be_overturned > 0 &&
      `The figure could yet be as low as ${money(its.low_usd)}, ${worst}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** The warnings that neither `said` nor a statement's own sentences have given. */
export const worthAdding = (warnings, said = []) =>
  warnings.filter(
    ({ code, message }) =>
      !["provisional", "nothing_correct"].includes(code) && !said.some((its) => its.message === message),
  );

export function bill({ bill: its }) {
  if (!its) return "No imported bill covers this period, so these dollars are not checked against one.";
  const part = its.share == null ? "" : `, or ${percent(its.share)},`;
  const billed = `the ${loneMoney(its.billed_usd)} billed by ${its.providers.join(", ")}`;
  return `Today its calls account for ${loneMoney(its.counted_usd)}${part} of ${billed} for ${counted(its.billed_days, "day")} of the period.`;
}

/** Says so where amounts, as `money` shows them, miss their total. */
export function rounding(money, parts, total) {
  const units = (usd) =>
    money(usd).includes("<") ? 0 : Math.sign(usd) * Number(money(usd).replace(/\D/g, ""));
  return (
    ![...parts, total].includes(null) &&
    parts.reduce((sum, usd) => sum + units(usd), 0) !== units(total) &&
    "Each amount is rounded by itself, so a column may miss its total in the last place."
  );
}
