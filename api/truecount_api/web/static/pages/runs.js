import { dollarsLike } from "../amounts.js";
import { ask, here, link, ofSpend, own } from "../api.js";
import { badge, card, h, table, warnings } from "../dom.js";
import { choice, field, form } from "../forms.js";
import { figuresOf } from "../receipt.js";
import { count, counted, moment, stated } from "../words.js";

export const title = "Your agents' runs";
export const bar = { forSpend: true };

export const controls = () => [
  form("Show", choice("First", "order", ["dearest", "latest"])),
  h(
    "form",
    { onsubmit: find },
    field("Id, trace, key or conversation", "id"),
    h("button", { type: "submit" }, "Find"),
  ),
];

function find(event) {
  event.preventDefault();
  location.href = link("/run", { id: String(new FormData(event.target).get("id")).trim() });
}

export const marks = (run) => [
  run.crashed && badge("crashed"),
  run.looped && badge("looped"),
  run.graded_by.length > 0 && badge("graded"),
];

export function runsTable(rows, dollars = dollarsLike(rows.map((row) => row.spend_usd))) {
  function line(row) {
    const href = link("/run", { id: row.id });
    const isPart = row.cost_usd != null && row.cost_usd !== row.spend_usd;
    return [
      [h("a", { href }, moment(row.time)), h("small", row.key ?? row.conversation), h("div.row", marks(row))],
      [stated(row.service), h("small", row.agent)],
      [stated(row.model), h("small", row.tool_path)],
      [count(row.calls), row.cache_hits > 0 && h("small", `and ${counted(row.cache_hits, "cache hit")}`)],
      [
        h("a", { href }, dollars.spend(row.spend_usd, row.cost_usd == null)),
        isPart && h("small", `of ${dollars.money(row.cost_usd)}`),
      ],
    ];
  }
  return table(["Run", "Service", "Models and tools", "Calls", "Spend"], rows.map(line), 2);
}

export async function draw() {
  const asked = { ...ofSpend, ...own("order") };
  const answer = await ask("runs", { ...asked, ...own("cursor") });
  const { rows, next, runs, spend_usd, unpriced_calls, outside_runs_usd } = answer.data;
  const dollars = dollarsLike(
    outside_runs_usd,
    rows.map((row) => row.spend_usd),
  );
  const sums = [
    counted(runs, "run"),
    `${dollars.spend(spend_usd, unpriced_calls)} in all`,
    unpriced_calls > 0 && `${counted(unpriced_calls, "call")} of unknown cost`,
  ];
  const turn = (text, cursor) => h("a", { href: link("/runs", { ...asked, cursor }) }, text);
  const isLater = here.has("cursor");
  return [
    card(
      rows.length ? null : isLater ? "This page has no run" : "No run passes these filters",
      h(
        "div.total",
        figuresOf(answer)(sums.filter(Boolean).join(" · ")),
        outside_runs_usd > 0 &&
          h(
            "small",
            `Of that, ${dollars.money(outside_runs_usd)} is no one run's, such as what graders cost.`,
          ),
      ),
      rows.length > 0 && runsTable(rows, dollars),
      h("div.row", isLater && turn("First"), next && turn("Next", next)),
    ),
    warnings(answer),
  ];
}
