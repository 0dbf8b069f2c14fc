{% from 'macros/decisions.sql' import decision_columns %}
{% from 'macros/verdicts.sql' import is_scored, parsed, slot %}
-- One decision with its calls, its other costs and all its grades but their words. `ids` are tried as decisions, then as calls that an episode holds.
WITH
    -- R8: the latest scored grade stands; on a tie, the incorrect one.
    arrayReverseSort(g -> (g.1.turn, g.1.outcome = 'incorrect', g.3), arrayZip(
        arraySlice({{ parsed('readings') }}, 1, length(grade_times)),
        CAST(arrayZip(grade_names, grade_units, grade_carriers, grade_logged_ons, grade_times, grade_labels, grade_values, grade_errors,
            grade_stated_costs, grade_grader_costs),
            'Array(Tuple(name String, unit String, carrier String, logged_on String, time Int64, label String, value String, error String,
            stated_cost Nullable(Decimal(38, 12)), grader_cost Nullable(Decimal(38, 12))))'),
        arrayEnumerate(grade_times))) AS latest_first
SELECT
    {{ decision_columns() }}, lead_model, conversation,
    toUnixTimestamp64Nano(time) AS time_ns,
    arrayFilter((_, form) -> form != 'none', arrayMap(its_call -> toJSONString(CAST(its_call,
        'Tuple(id String, time Int64, service String, model String, response_id String, trace_id String,
        span_id String, failed Bool, input_tokens Nullable(Int64), output_tokens Nullable(Int64),
        cost_usd Nullable(Float64), cost_origin String, priced_as String, parts Array(Int64), price_name String, shared_id Bool,
        related Array(Tuple(reason String, trace_id String, span_id String)))')),
        arrayZip(item_ids, item_starts, item_services, item_models, item_response_ids, item_trace_ids, item_span_ids,
            arrayMap(form -> form = 'failed', item_forms), item_input_tokens, item_output_tokens, arrayMap(usd -> toFloat64(usd), item_costs),
            item_origins, item_priced_as, item_parts, item_price_names, item_shared, item_related)), item_forms) AS call_list,
    arrayMap(c -> toJSONString(CAST((c.kind, c.name, toFloat64(c.usd), c.trace_id, c.span_id),
        'Tuple(kind String, name String, cost_usd Nullable(Float64), trace_id String, span_id String)')), costs) AS cost_list,
    arrayMap((m, g, nth) -> toJSONString(CAST((
        g.unit || g.name, g.time, m.source, m.basis, m.evaluation, m.grader, m.revision, m.outcome,
        {{ is_scored('m') }} AND nth = 1, g.label, g.value, g.error,
        toFloat64(g.stated_cost), toFloat64(g.grader_cost), g.carrier, if(g.unit = g.name, '', g.unit),
        if(g.carrier = 'log', g.logged_on, left(g.name, 16))
    ), 'Tuple(id String, time Int64, source String, source_basis String, evaluation String, grader String,
        grader_revision String, outcome String, standing Bool, label String, value String, error String,
        stated_cost_usd Nullable(Float64), grader_cost_usd Nullable(Float64),
        carrier String, trace_id String, span_id String)')),
        latest_first.1, latest_first.2,
        arrayEnumerateUniq(arrayMap(m -> ({{ slot('m') }}, {{ is_scored('m') }}), latest_first.1))) AS grade_list
FROM (
    SELECT * FROM current_v1
    WHERE kind = 'decision' AND id IN (
        SELECT arrayJoin({ids:Array(String)})
        UNION ALL
        SELECT id FROM counted_v1 WHERE pays AND hasAny(item_ids, {ids:Array(String)}) GROUP BY id HAVING sum(sign) > 0
    )
    ORDER BY has({ids:Array(String)}, id) DESC, id
    LIMIT 1
) AS its
