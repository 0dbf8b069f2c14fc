import { withToken } from "../access.js";
import { ask, link, own, sql } from "../api.js";
import { card, facts, h, onDemand, table, warnings } from "../dom.js";
import { figuresOf } from "../receipt.js";
import { count, counted } from "../words.js";

export const title = "SQL";

const SHOWN = 1000;
const FIRST = `SELECT model, count() AS decisions, countIf(verdicts['math'] = 'correct') AS correct, sum(cost_usd) AS spend_usd
FROM decisions_v1
WHERE layer = 'online' AND verdicts['math'] != '' AND NOT has(step_for, 'math')
GROUP BY model
ORDER BY spend_usd DESC`;

export async function draw() {
  const text = h(
    "textarea",
    { rows: 9, spellcheck: "false", "aria-label": "One SELECT" },
    own("sql").sql ?? FIRST,
  );
  const output = h("div.stack", { "aria-live": "polite" });
  function run(event) {
    event.preventDefault();
    const query = text.value;
    history.replaceState(null, "", link("/sql", { sql: query }));
    output.replaceChildren(withToken(async () => result(await sql(query)), h("p.soft", "Running…")));
  }
  text.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run(event),
  );
  return [
    h(
      "p.soft",
      "One read-only SELECT over decisions_v1, calls_v1, grades_v1, raw_spans_v1 and the other public views.",
    ),
    h("form", { onsubmit: run }, text, h("button", { type: "submit" }, "Run"), h("small", "or Ctrl+Enter")),
    output,
    card(
      null,
      onDemand("The views and their columns", async () => withToken(views)),
    ),
  ];
}

async function views() {
  const { data } = await ask("views");
  const column = ([name, type]) => [h("code", name), h("code.soft", type)];
  return Object.entries(data.views).map(([name, columns]) =>
    onDemand(h("code", name), async () => facts(Object.entries(columns).map(column))),
  );
}

/** As JSON, which has no way of its own to write a BigInt. */
function nested(value) {
  if (Array.isArray(value)) return `[${value.map(nested).join(", ")}]`;
  if (typeof value === "bigint") return String(value);
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const pairs = Object.entries(value).map(([name, its]) => `${JSON.stringify(name)}: ${nested(its)}`);
  return `{${pairs.join(", ")}}`;
}

function result(answer) {
  const { columns, rows } = answer.data;
  const cell = (value) =>
    value === null ? "NULL" : typeof value === "object" ? nested(value) : String(value);
  const heading = figuresOf(
    answer,
    null,
  )(`${counted(rows.length, "row")}${rows.length > SHOWN ? `, the first ${count(SHOWN)} shown` : ""}`);
  return [
    card(
      heading,
      table(
        columns,
        rows.slice(0, SHOWN).map((row) => row.map(cell)),
      ),
    ),
    warnings(answer),
  ];
}
