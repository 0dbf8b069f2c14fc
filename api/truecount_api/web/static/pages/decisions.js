import { dollarsLike } from "../amounts.js";
import { ask, here, link, own, scope } from "../api.js";
import { badge, card, failure, h, present, table, warnings } from "../dom.js";
import { choice, field, form } from "../forms.js";
import { OF_LISTS } from "../parameters.js";
import { figuresOf } from "../receipt.js";
import { count, counted, moment, stated } from "../words.js";

export const title = "Decisions";
export const bar = { withSource: false };

const SOURCES = ["math", "reality", "human", "ai_judge", "unknown"];
const asked = { ...scope, ...Object.fromEntries(OF_LISTS.map((name) => [name, here.getAll(name)])) };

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
  narrowing(),
];

/** A figure's link may bring filters that no field shows. Some need each other, so they are removed together. */
function narrowing() {
  const names = OF_LISTS.filter((name) => here.has(name) && !["source", "verdict"].includes(name));
  const shown = (name) =>
    badge("filter", `${name.replaceAll("_", " ")}: ${here.getAll(name).map(stated).join(", ")}`);
  const href = link("/decisions", { ...scope, ...own("source", "verdict") });
  return names.length > 0 && h("div.row", names.map(shown), h("a", { href }, "Remove these filters"));
}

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
  // The total can take longer than a page, so the page does not wait for it.
  const total = ask("total", asked).catch((error) => error);
  const answer = await ask("decisions", { ...asked, ...own("cursor") });
  const { rows, next, previous } = answer.data;
  const dollars = dollarsLike(rows.map((row) => row.cost_usd));
  const sums = h("div.total", { role: "status", "aria-busy": "true" }, h("small", "Counting…"));
  total.then((found) => {
    sums.replaceChildren(...present(found instanceof Error ? failure(found) : summary(found, dollars)));
    sums.setAttribute("aria-busy", "false");
  });
  const line = (row) => {
    const href = link("/decision", { id: row.id });
    return [
      h("a", { href }, moment(row.time)),
      stated(row.decision_type),
      stated(row.model),
      verdicts(row),
      h("a", { href }, dollars.money(row.cost_usd)),
    ];
  };
  const turn = (text, cursor) => h("a", { href: link("/decisions", { ...asked, cursor }) }, text);
  const isLater = here.has("cursor") && (previous || rows.length === 0);
  return [
    card(
      rows.length ? null : isLater ? "This page has no decision" : "No decision passes these filters",
      sums,
      rows.length > 0 && table(["Time", "Type", "Model", "Verdicts", "Cost"], rows.map(line), 1),
      h(
        "div.row",
        isLater && turn("Latest"),
        previous && turn("Newer", previous),
        next && turn("Older", next),
      ),
    ),
    warnings(answer),
  ];
}

function summary(answer, { spend }) {
  const { decisions, source, correct, spend_usd, unpriced } = answer.data;
  const parts = [
    counted(decisions, "decision"),
    source && `${count(correct)} correct by ${source}`,
    `${spend(spend_usd, unpriced)} in all`,
    unpriced > 0 && `${count(unpriced)} of unknown cost`,
  ];
  const overlap = answer.warnings.find((warning) => warning.code === "overlap");
  return [figuresOf(answer)(parts.filter(Boolean).join(" · ")), overlap && h("small", overlap.message)];
}
