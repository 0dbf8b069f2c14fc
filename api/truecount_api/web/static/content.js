// What a decision's calls were asked and answered, and where SigNoz shows them.

import { sql } from "./api.js";
import { h } from "./dom.js";

const { signoz } = await (await fetch("/static/settings.json")).json();
const isId = (id) => /^[0-9a-f]+$/.test(id ?? "");

export const inSignoz = ({ trace_id, span_id }) =>
  signoz &&
  isId(trace_id) &&
  h(
    "a",
    { href: `${signoz.replace(/\/$/, "")}/trace/${trace_id}${isId(span_id) ? `?spanId=${span_id}` : ""}` },
    "Open the trace in SigNoz",
  );

export async function content(decision) {
  const calls = decision.calls.filter((call) => isId(call.trace_id) && isId(call.span_id)).slice(0, 20);
  const where =
    calls.map((call) => `trace_id = '${call.trace_id}' AND span_id = '${call.span_id}'`).join(" OR ") || "0";
  const { data } = await sql(
    `SELECT content FROM span_content_v1 WHERE ${where} ORDER BY timestamp LIMIT 1 BY span_id`,
  );
  const texts = data.rows.flatMap(([attributes]) => Object.entries(attributes));
  return texts.length
    ? texts.map(([name, text]) => h("div", h("small", name), h("pre", text)))
    : h("p.soft", "None was recorded, or it has expired.");
}
