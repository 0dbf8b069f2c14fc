import { ask, filters, link, own } from "../api.js";
import { badge, card, h, table, warnings } from "../dom.js";
import { choice, field, form } from "../forms.js";
import { moment, money, stated } from "../words.js";

export const title = "Decisions";
export const bar = { withSource: false };

const SOURCES = ["math", "reality", "human", "ai_judge", "unknown"];

export const controls = () => [
  form(
    "Show",
    choice("Graded by", "source", ["", "provable", ...SOURCES]),
    choice("Verdict", "verdict", ["", "correct", "incorrect"]),
  ),
  h(
    "form",
    { onsubmit: find },
    field("Id, key or conversation", "id"),
    h("button", { type: "submit" }, "Find"),
  ),
];

function find(event) {
  event.preventDefault();
  location.href = link("/decision", { id: String(new FormData(event.target).get("id")).trim() });
}

export const verdicts = (decision) =>
  h(
    "div.row",
    SOURCES.map(
      (source) =>
        decision.verdicts[source] &&
        badge(decision.verdicts[source], `${source}: ${decision.verdicts[source]}`),
    ),
  );

export async function draw() {
  const answer = await ask("decisions", { ...filters, ...own("verdict", "cursor") });
  const { rows, next } = answer.data;
  const line = (row) => {
    const href = link("/decision", { id: row.id });
    return [
      h("a", { href }, moment(row.time)),
      stated(row.decision_type),
      stated(row.model),
      verdicts(row),
      h("a", { href }, money(row.cost_usd)),
    ];
  };
  return [
    card(
      rows.length ? null : "No decision passes these filters",
      rows.length > 0 && table(["Time", "Type", "Model", "Verdicts", "Cost"], rows.map(line), 1),
      next && h("a", { href: link("/decisions", { ...filters, ...own("verdict"), cursor: next }) }, "Older"),
    ),
    warnings(answer),
  ];
}
