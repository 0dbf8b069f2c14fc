{% from 'macros/verdicts.sql' import slot %}
{% macro located(ids) -%} (time, id) IN (SELECT at, id FROM locations_v1 WHERE id IN {{ ids }}) {%- endmacro %}
-- One decision with its calls and all its grades. `ids` are tried as decisions, then as calls that an episode holds.
WITH (
    SELECT argMin(if(fact = 'decision', id, JSONExtractString(detail, 'decision')), fact != 'decision')
    FROM tallies_v1
    WHERE fact IN ('decision', 'spend') AND grain = 'row' AND {{ located('{ids:Array(String)}') }}
) AS found
SELECT
    *,
    toUnixTimestamp64Nano(time) AS time_ns,
    (
        SELECT groupArray(toJSONString(CAST((
            id, toUnixTimestamp64Nano(started_at), service, model, response_id, trace_id, span_id, failed,
            input_tokens, output_tokens, toFloat64(cost_usd), cost_origin, priced_as
        ), 'Tuple(id String, time Int64, service String, model String, response_id String, trace_id String,
            span_id String, failed Bool, input_tokens Nullable(Int64), output_tokens Nullable(Int64),
            cost_usd Nullable(Float64), cost_origin String, priced_as String)')))
        FROM calls_v1
        WHERE id IN (SELECT found UNION ALL SELECT arrayJoin(call_ids) FROM episodes_v1 WHERE decision_id = found)
    ) AS call_list,
    (
        SELECT groupArray(toJSONString(CAST((
            id, toUnixTimestamp64Nano(graded_at), source, basis, evaluation, grader, revision, outcome,
            outcome IN ('correct', 'incorrect') AND nth = 1, label, value, error, reason, explanation,
            toFloat64(stated_cost_usd), toFloat64(grader_cost_usd), carrier, trace_id, span_id
        ), 'Tuple(id String, time Int64, source String, source_basis String, evaluation String, grader String,
            grader_revision String, outcome String, standing Bool, label String, value String, error String,
            reason String, explanation String, stated_cost_usd Nullable(Float64),
            grader_cost_usd Nullable(Float64), carrier String, trace_id String, span_id String)')))
        FROM (
            -- R8: the latest scored grade stands; on a tie, the incorrect one.
            SELECT *, row_number() OVER (
                PARTITION BY {{ slot('g') }}, outcome IN ('correct', 'incorrect')
                ORDER BY (graded_at, outcome = 'incorrect', reason, revision, id) DESC) AS nth
            FROM grades_v1 AS g
            WHERE decision_id = found
        )
    ) AS grade_list
FROM decisions_v1
WHERE {{ located('(SELECT found)') }}
