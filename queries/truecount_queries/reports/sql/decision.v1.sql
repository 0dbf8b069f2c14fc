{% from 'macros/decisions.sql' import decision_columns, readable %}
{% from 'macros/verdicts.sql' import is_scored, parsed, slot %}
-- One decision with its calls, its other costs and all its grades. `ids` are tried as decisions, then as calls that an episode holds.
WITH
    -- R8: the latest scored grade stands; on a tie, the incorrect one.
    arrayReverseSort(g -> (g.1.turn, g.1.outcome = 'incorrect', g.4),
        arrayZip(arraySlice({{ parsed('readings') }}, 1, length(grades)), grades,
            arraySlice(its_labels, 1, length(grades)), arrayEnumerate(grades),
            arraySlice(its_directions, 1, length(grades)))) AS latest_first
SELECT
    {{ decision_columns() }}, lead_model, conversation,
    toUnixTimestamp64Nano(time) AS time_ns,
    arrayFilter((_, form) -> form != 'none', arrayMap((i, its_cost, origin, priced_as) -> toJSONString(CAST((
        i.id, i.start, i.service, i.model, i.response_id, i.trace_id, i.span_id, i.form = 'failed',
        i.input_tokens, i.output_tokens, toFloat64(its_cost), origin, priced_as,
        i.parts, i.price_name, i.shared_id, i.related
    ), 'Tuple(id String, time Int64, service String, model String, response_id String, trace_id String,
        span_id String, failed Bool, input_tokens Nullable(Int64), output_tokens Nullable(Int64),
        cost_usd Nullable(Float64), cost_origin String, priced_as String, parts Array(Int64), price_name String, shared_id Bool,
        related Array(Tuple(reason String, trace_id String, span_id String)))')),
        items, item_costs, item_origins, item_priced_as), item_forms) AS call_list,
    arrayMap(c -> toJSONString(CAST((c.kind, c.name, toFloat64(c.usd), c.trace_id, c.span_id),
        'Tuple(kind String, name String, cost_usd Nullable(Float64), trace_id String, span_id String)')), costs) AS cost_list,
    arrayMap((m, g, label, lower_is_better, nth) -> toJSONString(CAST((
        g.unit || g.name, g.time, m.source, m.basis, m.evaluation, m.grader, m.revision, m.outcome,
        {{ is_scored('m') }} AND nth = 1, label, g.value, lower_is_better, g.error, g.reason, g.explanation,
        toFloat64(g.stated_cost), toFloat64(g.grader_cost), toString(g.carrier), if(g.unit = g.name, '', g.unit),
        if(g.carrier = 'log', g.logged_on, left(g.name, 16))
    ), 'Tuple(id String, time Int64, source String, source_basis String, evaluation String, grader String,
        grader_revision String, outcome String, standing Bool, label String, value String, lower_is_better Bool, error String,
        reason String, explanation String, stated_cost_usd Nullable(Float64),
        grader_cost_usd Nullable(Float64), carrier String, trace_id String, span_id String)')),
        latest_first.1, latest_first.2, latest_first.3, latest_first.5,
        arrayEnumerateUniq(arrayMap(m -> ({{ slot('m') }}, {{ is_scored('m') }}), latest_first.1))) AS grade_list
FROM (
    SELECT {{ readable('reason') }}, items, grades, marks.finding.label AS its_labels,
        marks.finding.lower_is_better AS its_directions
    FROM decisions FINAL
    WHERE kind = 'decision' AND sign = 1 AND id IN (
        SELECT arrayJoin({ids:Array(String)})
        UNION ALL
        SELECT id FROM decisions WHERE pays AND hasAny(items.id, {ids:Array(String)}) GROUP BY id HAVING sum(sign) > 0
    )
    ORDER BY has({ids:Array(String)}, id) DESC, id
    LIMIT 1
) AS its
