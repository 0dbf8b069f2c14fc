{% from 'macros/rows.sql' import replace, rows, touched with context %}
{% from 'macros/grades.sql' import first_amount, first_stated, first_text, grades_of with context %}
{% set keys = touched('stale_episode') %}
-- The subject of each episode, from its calls' subjects and its own grades.
{% call replace('subject', keys) %}
WITH
    held AS (SELECT DISTINCT key AS episode, arrayJoin(r.calls) AS call FROM {{ rows('episode', keys) }}),
    summed AS (
        SELECT
            episode AS key,
            count() AS size,
            min(r.start) AS start,
            argMin((r.trace_id, r.span_id), (r.start, call)) AS earliest_call,
            argMinIf(r.own_service, (r.start, r.own_service), r.own_service != '') AS own_service,
            arrayStringConcat(arraySort(groupUniqArrayIf(r.own_model, r.own_model != '')), ' + ') AS own_model,
            sum(r.calls) AS calls,
            sum(r.failed_calls) AS failed_calls,
            sum(r.input_tokens) AS input_tokens,
            sum(r.output_tokens) AS output_tokens,
            ifNull(sum(r.cost), 0) AS known_cost,
            count(r.cost) = count() AS all_known
        FROM held
        JOIN {{ rows('subject', 'SELECT call FROM held',
            'start trace_id span_id own_service own_model calls failed_calls input_tokens output_tokens cost') }} AS c
            ON c.key = held.call
        GROUP BY episode
    )
SELECT
    key,
    'agents' AS role,
    arrayFilter(g -> g.outcome != 'void', grades) AS telling,
    size, start, own_service, own_model, calls, failed_calls, input_tokens, output_tokens, grader_cost, marks,

    -- R12
    if(own_service != '', own_service, {{ first_text('telling.service') }}) AS service,
    if(own_model != '', own_model, {{ first_text('telling.model') }}) AS model,
    {{ first_stated('arrayConcat(telling.about, telling.span_about, grades.span_about)', 'about') }},

    -- R9
    {{ first_amount('telling.span_cost') }} AS stated_on_span,
    {{ first_amount('telling.stated_cost') }} AS stated_on_grade,
    coalesce(stated_on_span, stated_on_grade, if(all_known, known_cost, NULL)) AS cost,
    multiIf(stated_on_span IS NOT NULL, 'stated_on_span', stated_on_grade IS NOT NULL, 'stated_on_grade',
        all_known, 'sum_of_calls', 'unknown') AS cost_origin,
    -- The calls carry their own spend. This is what the episode states beyond it.
    greatest(ifNull(cost, 0) - known_cost, toDecimal128(0, 12)) AS own_cost,

    earliest_call.1 AS trace_id,
    earliest_call.2 AS span_id,
    false AS shared_id,
    '' AS priced_as, '' AS hint, '' AS response_id, '' AS named
FROM summed JOIN {{ grades_of(keys) }} AS graded USING (key)
{% endcall %}
