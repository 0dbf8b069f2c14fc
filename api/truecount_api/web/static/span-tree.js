// A trace's spans, with the calls and grades that lie on them.

import { dollarsLike } from "./amounts.js";
import { ask } from "./api.js";
import { badge, card, h, warnings } from "./dom.js";
import { duration } from "./words.js";

const DEEPEST = 16;

export async function spanTree(id, { calls, grades }) {
  const heading = ["Trace ", h("code", id)];
  const answer = await ask(`traces/${id}`).catch((error) => error);
  if (answer instanceof Error) return card(heading, h("p.soft", answer.message));
  const spans = answer.data.rows;
  const ids = new Set(spans.map((span) => span.span_id));
  const children = Map.groupBy(spans, (span) => span.parent_span_id);
  const at = (span) => (each) => each.trace_id === id && each.span_id === span.span_id;
  const { money } = dollarsLike(calls.map((call) => call.cost_usd));
  const lines = [];
  function visit(span, depth) {
    if (!ids.delete(span.span_id)) return;
    lines.push(
      h(
        "li.row",
        { "--depth": Math.min(depth, DEEPEST) },
        h("code", span.name),
        h("span.soft", duration(span.seconds)),
        span.failed && badge("failed"),
        calls.filter(at(span)).map((call) => badge("call", `call, ${money(call.cost_usd)}`)),
        grades.filter(at(span)).map((grade) => badge(grade.outcome, `${grade.source}: ${grade.outcome}`)),
      ),
    );
    for (const child of children.get(span.span_id) ?? []) visit(child, depth + 1);
  }
  // After the roots come whatever spans are their own ancestors.
  for (const span of [...spans.filter((its) => !ids.has(its.parent_span_id)), ...spans]) visit(span, 0);
  return [card(heading, h("ul.tree", lines)), warnings(answer)];
}
