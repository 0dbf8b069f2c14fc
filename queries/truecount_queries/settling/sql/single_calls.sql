{% from 'macros/rows.sql' import replace, rows, touched with context %}
{% from 'macros/grades.sql' import first_amount, first_stated, first_text, grades_of with context %}
{% set keys = touched('sighting', 'grade') ~ " AND NOT startsWith(key, 'e')" %}
{% macro earliest(value) -%} argMinIf({{ value }}, rank, {{ value }} != '') {%- endmacro %}
-- The subject under each key but an episode's: a call, the grades about it alone, or both.
{% call replace('subject', keys) %}
WITH
    -- R4: merged copies take each number's greatest value, and the rest from the earliest.
    merged AS (
        WITH (r.form != 'span', r.start, r.trace_id, r.span_id) AS rank
        SELECT
            key,
            argMin(tuple(r.form, r.start, r.error, r.hint, r.trace_id, r.span_id), rank) AS earliest_copy,
            earliest_copy.1 AS form,
            min(r.graders) AS graders,
            max(r.shared_id) AS shared_id,
            max(r.usage.response_id) AS response_id,
            {{ earliest('r.service') }} AS own_service,
            {{ first_text('[%s, %s]' % (earliest('r.usage.request_model'), earliest('r.usage.response_model'))) }}
                AS own_model,
            arrayMap(copy -> copy.2, arraySort(copy -> copy.1, groupArray((rank, r.about)))) AS descriptions,
            max(r.usage.input_tokens) AS stated_input,
            max(r.usage.output_tokens) AS output_tokens,
            ifNull(max(r.usage.cache_read_tokens), 0) AS cache_read,
            ifNull(max(r.usage.cache_write_tokens), 0) AS cache_write,
            max(r.usage.garbled) AS garbled,
            max(r.usage.stated_cost) AS stated_on_call,
            max(r.usage.reported_cost) AS reported,
            argMinIf(r.card, (r.usage.response_model = '', rank), r.card.origin != '') AS card
        FROM {{ rows('sighting', keys) }}
        GROUP BY key
    )
SELECT
    key,
    multiIf(form = '', 'unmatched', graders, 'graders', 'agents') AS role,
    -- A voided grade says nothing, unless grades are all that we know the call from.
    arrayFilter((g, kind, theirs) -> NOT theirs AND (g.outcome != 'void' OR kind != 'span'), grades,
        arrayWithConstant(length(grades), form), arrayWithConstant(length(grades), graders)) AS telling,

    -- R12
    multiIf(form = 'span' OR empty(grades), earliest_copy.2, form = '', grades[1].time,
        least(earliest_copy.2, grades[1].time)) AS start,
    own_service,
    own_model,
    if(own_service != '', own_service, {{ first_text('telling.service') }}) AS service,
    if(own_model != '', own_model, {{ first_text('telling.model') }}) AS model,
    {{ first_stated('arrayConcat(telling.about, descriptions)', 'about') }},

    -- R3
    earliest_copy.3 AND ifNull(stated_input, 0) + ifNull(output_tokens, 0) + cache_read + cache_write = 0
        AND ifNull(stated_on_call, 0) = 0 AND reported IS NULL AS failed,
    1 AS size,
    form IN ('span', 'stand_in') AND NOT failed AS calls,
    failed AS failed_calls,

    -- R9
    stated_input + if(cache_read + cache_write > stated_input, cache_read + cache_write, 0) AS input_tokens,
    output_tokens,
    ifNull(input_tokens, 0) AS billed_input,
    card.tiers[arrayCount((above, tokens) -> above < tokens, card.tiers.above,
        arrayWithConstant(length(card.tiers), billed_input))] AS tier,
    if(billed_input > 0 AND card.origin != '' AND NOT garbled, toDecimal128(round(
        (tier.input * (billed_input - cache_read - cache_write) + tier.cache_read * cache_read
            + tier.cache_write * cache_write + tier.output * ifNull(output_tokens, 0)) / 1000000
        + tier.per_thousand_calls / 1000, 12), 12), NULL) AS from_tokens,
    {{ first_amount('telling.stated_cost') }} AS stated_on_grade,
    {{ first_amount('telling.span_cost') }} AS stated_on_span,
    [stated_on_call, stated_on_grade, stated_on_span, if(failed, toDecimal128(0, 12), NULL), reported, from_tokens]
        AS candidates,
    arrayFirstIndex(amount -> amount IS NOT NULL, candidates) AS choice,
    candidates[choice] AS cost,
    cost AS own_cost,
    ['unknown', 'stated_on_call', 'stated_on_grade', 'stated_on_span', 'failed', 'instrumentation', card.origin][choice + 1]
        AS cost_origin,
    if(choice = 6, card.model, '') AS priced_as,

    grader_cost,
    marks,
    earliest_copy.4 AS hint,
    shared_id,
    response_id,
    earliest_copy.5 AS trace_id,
    earliest_copy.6 AS span_id,
    multiIf(graders, 'a grader\'s own call', form = '', {{ first_text('grades.named') }}, '') AS named
FROM merged FULL JOIN {{ grades_of(keys) }} AS graded USING (key)
{% endcall %}
