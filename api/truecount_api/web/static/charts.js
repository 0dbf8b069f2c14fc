// Small SVG charts, drawn at the width that they are given so that their text keeps its size.

import { h, svg } from "./dom.js";

const PAD = { left: 58, right: 14, top: 18, bottom: 26 };
export const scale = (low, high, from, to) => (value) =>
  from + (high > low ? (value - low) / (high - low) : 0.5) * (to - from);

export function chart(label, height, draw) {
  const box = h("div");
  let drawn = 0;
  new ResizeObserver(() => {
    const width = box.clientWidth;
    if (width && width !== drawn)
      box.replaceChildren(
        svg("svg", { width: "100%", height, role: "group", "aria-label": label }, draw(width)),
      );
    drawn = width;
  }).observe(box);
  return box;
}

export function point({ title, open, tone }, ...shapes) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    open();
  };
  const attributes = {
    class: `point ${tone ?? ""}`,
    tabindex: 0,
    role: "button",
    "aria-label": title,
    onclick: open,
    onkeydown,
  };
  return svg("g", attributes, svg("title", {}, title), shapes);
}

function rules(top, y, width, shown) {
  return [0, 0.25, 0.5, 0.75, 1].map((share) => [
    svg("line", {
      class: "rule",
      x1: PAD.left,
      x2: width - PAD.right,
      y1: y(share * top),
      y2: y(share * top),
    }),
    svg("text", { x: PAD.left - 8, y: y(share * top) + 4, "text-anchor": "end" }, shown(share * top)),
  ]);
}

function roundAbove(points) {
  const highest = Math.max(...points.map((p) => p.value)) || 1;
  const step = 10 ** Math.floor(Math.log10(highest));
  return [1, 2, 4, 6, 8, 10].map((times) => times * step).find((round) => round >= highest);
}

function namesOfEnds(points, x, height) {
  const name = (p, anchor) => svg("text", { x: x(p.at), y: height - 6, "text-anchor": anchor }, p.name);
  return points.length > 1
    ? [name(points[0], "start"), name(points.at(-1), "end")]
    : name(points[0], "middle");
}

export const roundPercent = (share) => `${Math.round(share * 100)}%`;
export const roundMoney = (usd) => `$${usd.toLocaleString("en-US", { maximumSignificantDigits: 3 })}`;

/** Each point has `at`, `name`, `value`, perhaps `interval`, and what `point` takes. The scale starts at 0. */
export function trend(label, points, shown, top) {
  const height = 200;
  top ??= roundAbove(points);
  return chart(label, height, (width) => {
    const x = scale(points[0].at, points.at(-1).at, PAD.left + 8, width - PAD.right - 8);
    const y = scale(0, top, height - PAD.bottom, PAD.top);
    const path = points.map((p, at) => `${at ? "L" : "M"}${x(p.at)},${y(p.value)}`);
    const edge = (side) => points.filter((p) => p.interval).map((p) => `${x(p.at)},${y(p.interval[side])}`);
    return [
      rules(top, y, width, shown),
      svg("polygon", { class: "band", points: [...edge(1), ...edge(0).reverse()].join(" ") }),
      svg("path", { class: "trend", d: path.join("") }),
      namesOfEnds(points, x, height),
      points.map((p) =>
        point(
          { ...p, tone: "good" },
          svg("circle", { cx: x(p.at), cy: y(p.value), r: points.length > 60 ? 2 : 3.5 }),
        ),
      ),
    ];
  });
}

/** Each bar is a `trend`'s point, `span` wide in time. Its `parts` are points too, stacked in front of it. */
export function bars(label, points, span, shown) {
  const height = 220;
  const top = roundAbove(points);
  return chart(label, height, (width) => {
    const [first, last] = [points[0].at - span / 2, points.at(-1).at + span / 2];
    const x = scale(first, last, PAD.left, width - PAD.right);
    const y = scale(0, top, height - PAD.bottom, PAD.top);
    const thick = Math.min(Math.max((x(first + span) - x(first)) * 0.8, 1), 64);
    const block = (at, from, p) =>
      point(
        p,
        svg("rect", { x: x(at) - thick / 2, width: thick, y: y(from + p.value), height: y(0) - y(p.value) }),
      );
    function bar(whole) {
      let filled = 0;
      const stacked = whole.parts.map((part) => {
        filled += part.value;
        return block(whole.at, filled - part.value, part);
      });
      return [block(whole.at, 0, whole), stacked];
    }
    return [rules(top, y, width, shown), namesOfEnds(points, x, height), points.map(bar)];
  });
}

/** Cost, on a logarithmic scale, against the correct rate. A name that would cover another is left to its title. */
export function scatter(label, points) {
  const height = 230;
  const powers = points.filter((p) => p.cost > 0).map((p) => Math.log10(p.cost));
  const low = Math.floor(Math.min(...powers, 9) - 0.05);
  const high = Math.max(Math.ceil(Math.max(...powers, -12) + 0.05), low + 1);
  return chart(label, height, (width) => {
    const left = PAD.left,
      right = width - PAD.right;
    const x = (cost) => scale(low, high, left, right)(cost > 0 ? Math.log10(cost) : low);
    const y = scale(0, 1, height - PAD.bottom, PAD.top);
    const taken = points.map((p) => [x(p.cost) - 5, x(p.cost) + 5, y(p.rate) + 4]);
    function name(p) {
      const text = p.name.split("/").at(-1).slice(0, 22);
      const length = text.length * 6.2;
      const places = [
        [9, 4],
        [-9 - length, 4],
        [-length / 2, -10],
        [-length / 2, 19],
        [-length, 19],
        [0, 19],
        [-length, -10],
      ];
      const free = ([start, line]) =>
        start > left - 4 &&
        start + length < width + 8 &&
        !taken.some(([from, to, at]) => from < start + length && start < to && Math.abs(at - line) < 11);
      const place = places.map(([dx, dy]) => [x(p.cost) + dx, y(p.rate) + dy]).find(free);
      if (place) taken.push([place[0], place[0] + length, place[1]]);
      return place && svg("text", { x: place[0] + length / 2, y: place[1], "text-anchor": "middle" }, text);
    }
    const ticks = Array.from({ length: high - low + 1 }, (_, at) => 10 ** (low + at));
    const every = Math.ceil((ticks.length * 60) / width);
    return [
      rules(1, y, width, roundPercent),
      powers.length > 0 &&
        ticks.map(
          (cost, at) =>
            at % every === 0 &&
            svg("text", { x: x(cost), y: height - 6, "text-anchor": "middle" }, roundMoney(cost)),
        ),
      points
        .toSorted(
          (a, b) =>
            Number(a.tone === "cascade") - Number(b.tone === "cascade") || Number(!a.tone) - Number(!b.tone),
        )
        .map((p) =>
          point(
            p,
            svg("line", { x1: x(p.cost), x2: x(p.cost), y1: y(p.interval[0]), y2: y(p.interval[1]) }),
            p.tone === "cascade"
              ? svg("path", { d: `M${x(p.cost)},${y(p.rate) - 5}l5,5l-5,5l-5,-5z` })
              : svg("circle", { cx: x(p.cost), cy: y(p.rate), r: p.tone ? 5.5 : 4 }),
            name(p),
          ),
        )
        .reverse(),
    ];
  });
}

/** A difference and its interval, against zero and the margin. */
export function reach(difference, [low, high], margin, shown) {
  const span = Math.max(Math.abs(low), Math.abs(high), margin * 2) * 1.15;
  return chart("The difference in the correct rate, with its interval", 84, (width) => {
    const x = scale(-span, span, 0, width);
    return [
      svg("rect", { class: "margin", x: 0, y: 0, width: x(-margin), height: 60, rx: 4 }),
      svg("text", { x: 8, y: 16 }, "worse than the margin"),
      svg("line", { class: "zero", x1: x(0), x2: x(0), y1: 0, y2: 60 }),
      svg("text", { x: x(0) + 3, y: 77 }, "no change"),
      svg("text", { x: x(-margin) - 3, y: 77, "text-anchor": "end" }, shown(-margin)),
      svg("line", { class: "reach", x1: x(low), x2: x(high), y1: 36, y2: 36 }),
      svg("g", { class: "point current" }, svg("circle", { cx: x(difference), cy: 36, r: 6 })),
    ];
  });
}
