// A waterfall that runs down the page, so that its names fit a phone.

import { chart, point, scale } from "./charts.js";
import { svg } from "./dom.js";

const ROW = 44;
const BAR = { top: 20, height: 16 };

/** Each step has a `name`, a `value`, that value as `text`, and `open`. The first and the last are totals. */
export function waterfall(label, steps) {
  let reached = 0;
  const bars = steps.map((step, at) => {
    const isTotal = at === 0 || at === steps.length - 1;
    const from = isTotal ? 0 : reached;
    reached = from + step.value;
    return { ...step, from, to: reached, tone: isTotal ? "" : step.value > 0 ? "series2" : "series0" };
  });
  const ends = bars.map((bar) => bar.to);
  return chart(label, bars.length * ROW, (width) => {
    const x = scale(Math.min(0, ...ends), Math.max(...ends) || 1, 0, width - 2);
    return bars.map((bar, at) => {
      const top = at * ROW + BAR.top;
      const [left, right] = [x(bar.from), x(bar.to)].sort((a, b) => a - b);
      const joint = { x1: x(bar.to), x2: x(bar.to), y1: top + BAR.height, y2: top + ROW };
      return [
        at < bars.length - 1 && svg("line", { class: "rule", ...joint }),
        point(
          { ...bar, title: `${bar.name}: ${bar.text}` },
          svg("rect", { x: left, y: top, width: Math.max(right - left, 1), height: BAR.height, rx: 2 }),
          svg("text", { x: 0, y: top - 5, "font-size": 13 }, `${bar.name}: ${bar.text}`),
        ),
      ];
    });
  });
}
