import { here, link, sql } from "../api.js";
import { card, failure, h, present, table, warnings } from "../dom.js";
import { needsToken, tokenForm } from "../forms.js";
import { figuresOf } from "../receipt.js";
import { count } from "../words.js";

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
    here.get("sql") ?? FIRST,
  );
  const output = h("div.stack", { "aria-live": "polite" });
  async function run(event) {
    event.preventDefault();
    history.replaceState(null, "", link("/sql", { sql: text.value }));
    output.replaceChildren(h("p.soft", "Running…"));
    const refused = (error) => (needsToken(error) ? tokenForm(error.message) : failure(error));
    output.replaceChildren(...present(await sql(text.value).then(result, refused)));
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
  ];
}

function result(answer) {
  const { columns, rows } = answer.data;
  const cell = (value) =>
    value === null ? "NULL" : typeof value === "object" ? JSON.stringify(value) : String(value);
  const heading = figuresOf(
    answer,
    null,
  )(`${count(rows.length)} rows${rows.length > SHOWN ? `, the first ${count(SHOWN)} shown` : ""}`);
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
