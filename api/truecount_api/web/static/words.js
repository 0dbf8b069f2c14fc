// Figures, as the pages show them.

export const UNKNOWN = "unknown";
export const count = (number) => number.toLocaleString("en-US");
export const counted = (number, noun, plural = `${noun}s`) =>
  `${count(number)} ${number === 1 ? noun : plural}`;
export const stated = (value) => value || "(unstated)";
export const moment = (time) => time.replace(/\.\d+/, "").replace("T", " ").replace("Z", " UTC");
export const outOf = (part, whole) => `${count(part)} of ${count(whole)}`;

export function percent(share) {
  if (share == null) return UNKNOWN;
  if (share === 0 || share === 1) return `${share * 100}%`;
  return share < 0.001 ? "<0.1%" : share > 0.999 ? ">99.9%" : `${(share * 100).toFixed(1)}%`;
}

export const points = (difference) =>
  difference == null ? UNKNOWN : `${difference < 0 ? "−" : "+"}${Math.abs(difference * 100).toFixed(1)} pts`;

export const between = (interval, shown = percent) =>
  interval && `95% CI ${shown(interval[0])} to ${shown(interval[1])}`;
export const chance = (p) => (p == null ? UNKNOWN : p < 0.0001 ? "<0.0001" : p.toPrecision(2));

export function duration(seconds) {
  if (seconds == null) return UNKNOWN;
  const units = { d: 86400, h: 3600, min: 60 };
  const [unit, size] = Object.entries(units).find(([, least]) => seconds >= least) ?? ["s", 1];
  return `${Number((seconds / size).toPrecision(3))} ${unit}`;
}

export const METHODS = {
  fixed_sample: "A fixed sample, which holds for one look",
  confidence_sequence: "A confidence sequence, which holds however often you look",
};

export const SOURCES = {
  math: "A checker computed the answer",
  reality: "The outcome showed it",
  provable: "A checker or the outcome showed it",
};
