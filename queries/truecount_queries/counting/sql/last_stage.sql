{# The last stage: all that depends on prices, thresholds and sources, worked out for a row from that row alone. #}
{% from 'macros/drafts.sql' import measures, stored %}
{% from 'macros/verdicts.sql' import is_scored, notes, reading, scored, standing, verdict_columns %}

{% set columns = (stored + [
    'item_costs', 'item_origins', 'item_priced_as', 'graded_by', 'failed_by', 'step_for', 'has_steps_for', 'notes', 'readings',
] + measures + ['troubled']) | join(', ') %}
{% set right, wrong = "('correct', 'pass', 'true', 'yes')", "('incorrect', 'fail', 'false', 'no')" %}

{# R6 #}
{% macro source(f) -%}
    multiIf({{ f }}.source != '', ({{ f }}.source, 'stated'),
        {{ f }}.evaluation = '', ('', ''),
        has({mapped:Array(String)}, {{ f }}.evaluation),
            ({sources:Array(String)}[indexOf({mapped:Array(String)}, {{ f }}.evaluation)], 'mapped'),
        {{ f }}.by_checker, ('math', 'inferred'), ('unknown', ''))
{%- endmacro %}

{# R7 #}
{% macro outcome(f) -%}
    multiIf({{ f }}.fault != '', {{ f }}.fault,
        lower({{ f }}.label) IN {{ right }}, 'correct', lower({{ f }}.label) IN {{ wrong }}, 'incorrect',
        {{ f }}.score IS NOT NULL AND has({limited:Array(String)}, {{ f }}.evaluation),
            if({{ f }}.score >= {thresholds:Array(Float64)}[indexOf({limited:Array(String)}, {{ f }}.evaluation)], 'correct', 'incorrect'),
        lower({{ f }}.passed) IN {{ right }}, 'correct', lower({{ f }}.passed) IN {{ wrong }}, 'incorrect',
        {{ f }}.score = 1, 'correct', {{ f }}.score = 0, 'incorrect', 'unscored')
{%- endmacro %}

{% macro rate(part) -%} CAST({{ '{%s:Array(String)}' % part }}, 'Array(Decimal(38, 21))')[rate] {%- endmacro %}

{# R9. The rates of all price names stand in one list, and each name has its stretch of that. #}
{% macro priced() -%}
SELECT
    * EXCEPT (rates, found),
    arrayMap((i, rate, origin) -> if(origin = '', i.cost, toDecimal128(round(
        {{ rate('input') }} * (ifNull(i.input_tokens, 0) - i.cache_read_tokens - i.cache_write_tokens)
        + {{ rate('cache_read') }} * i.cache_read_tokens + {{ rate('cache_write') }} * i.cache_write_tokens
        + {{ rate('output') }} * ifNull(i.output_tokens, 0) + {{ rate('per_call') }}, 12), 12)), items, rates, found) AS item_costs,
    arrayMap((i, origin) -> multiIf(origin != '', origin, i.cost IS NULL, 'unknown', i.cost_origin), items, found) AS item_origins,
    arrayMap(rate -> {priced_as:Array(String)}[rate], rates) AS item_priced_as
FROM (
    SELECT
        *,
        arrayMap((name, start, tokens) -> arrayFirst(
            rate -> {since:Array(Int64)}[rate] <= start AND {above_tokens:Array(Int64)}[rate] < tokens
                AND intDiv(start, 1000000000) % 86400 BETWEEN {daily_from:Array(Int64)}[rate] AND {daily_to:Array(Int64)}[rate] - 1,
            range({first_rates:Array(UInt32)}[name], {first_rates:Array(UInt32)}[name + 1])),
            arrayMap(i -> transform(CAST(i.price_name, 'String'), {price_names:Array(String)}, {name_numbers:Array(UInt32)}, 1), items),
            arrayMap(i -> i.start, items), arrayMap(i -> ifNull(i.input_tokens, 0), items)) AS rates,
        arrayMap(rate -> {origins:Array(String)}[rate], rates) AS found
    FROM ({{ caller() }})
)
{%- endmacro %}

{% macro last_stage() -%}
{% set drafts = caller() %}
SELECT
    {{ stored | join(', ') }}, item_costs, item_origins, item_priced_as,
    {{ verdict_columns('its_readings', 'standing') }},
    arrayStringConcat(its_notes, ' ') || if(hint = 'summed_above' AND stated_cost > known, ' :cost_left_out', '') AS notes,
    toJSONString(arrayMap(m -> (m.1, m.2, m.3, m.4, m.5, m.6, m.7, m.8), its_readings)) AS readings,
    sign * times AS n,
    if(kind = 'decision', ifNull(cost, 0), 0) * sign AS cost_usd,
    (kind = 'decision' AND cost IS NULL) * sign AS unpriced,
    (kind = 'decision' AND case_id != '') * sign AS with_case,
    (kind = 'decision') * (its_calls + its_failed_calls) * sign AS held_calls,
    -- An outermost episode pays what it states above its calls' cost. If it states less, nothing is taken off.
    (known * pays + greatest(ifNull(stated_cost, 0) - known, 0) * (outermost OR (kind = 'grader_spend' AND NOT is_paid)))
        * sign AS spend_usd,
    its_calls * pays * sign AS calls,
    its_failed_calls * pays * sign AS failed_calls,
    arrayCount((i, its_cost) -> i.form = 'call' AND its_cost IS NULL, items, item_costs) * pays * sign AS unpriced_calls,
    arraySum(i -> ifNull(i.input_tokens, 0), items) * pays * sign AS input_tokens,
    arraySum(i -> ifNull(i.output_tokens, 0), items) * pays * sign AS output_tokens,
    -- Whether /quality may have something to say of it.
    kind IN ('unmatched', 'notice') OR length(standing) < length(grades) OR arrayExists(m -> m.source = 'unknown', standing)
        OR has(item_costs, NULL) OR arrayExists(i -> i.shared_id, items) AS troubled
FROM (
    SELECT
        *,
        {{ standing('scored') }} AS standing,
        {{ notes('its_readings') }} AS its_notes,
        arraySum(its_cost -> ifNull(its_cost, 0), item_costs) AS known,
        coalesce(stated_cost, if(has(item_costs, NULL), NULL, known)) AS cost,
        arrayCount(i -> i.form = 'call', items) AS its_calls,
        arrayCount(i -> i.form = 'failed', items) AS its_failed_calls
    FROM (
        SELECT *, {{ scored('its_readings') }} AS scored
        FROM (
            SELECT
                * EXCEPT (said, outcomes),
                -- Of a relative's grades, all that matters is who has scored it.
                CAST(arrayFilter((m, outcome) -> m.1 IN ('own', 'payee') OR (m.1 != 'paid' AND outcome IN ('correct', 'incorrect')),
                    arrayMap((m, who, outcome) -> (m.place, who.1, if(m.place = 'own', who.2, ''), m.finding.evaluation,
                        m.finding.grader, m.finding.revision, if(m.place = 'own', outcome, ''), m.turn), marks, said, outcomes),
                    outcomes), 'Array(Tuple({{ reading }}))') AS its_readings,
                countEqual(said.1, said[1].1) > 1 AS is_paid
            FROM (
                SELECT
                    *,
                    arrayMap(m -> {{ source('m.finding') }}, marks) AS said,
                    arrayMap(m -> {{ outcome('m.finding') }}, marks) AS outcomes
                FROM ({% call priced() %}{{ drafts }}{% endcall %})
            )
        )
    )
)
{%- endmacro %}
