{# The last stage: all that depends on prices, thresholds and sources, worked out for a row from that row alone. #}
{% from 'macros/drafts.sql' import measures, stored %}
{% from 'macros/verdicts.sql' import is_scored, notes, reading, scored, standing, verdict_columns %}

{% set columns = (stored + [
    'item_costs', 'item_origins', 'item_priced_as', 'graded_by', 'failed_by', 'step_for', 'has_steps_for', 'notes', 'readings',
] + measures + ['looped', 'troubled']) | join(', ') %}
{% set right, wrong, yes, no = meanings.RIGHT, meanings.WRONG, meanings.YES, meanings.NO %}

{# R6 #}
{% macro source(f) -%}
    multiIf({{ f }}.source != '', ({{ f }}.source, 'stated'),
        {{ f }}.evaluation = '', ('', ''),
        has({mapped:Array(String)}, {{ f }}.evaluation),
            ({sources:Array(String)}[indexOf({mapped:Array(String)}, {{ f }}.evaluation)], 'mapped'),
        {{ f }}.by_checker, ('math', 'inferred'), ('unknown', ''))
{%- endmacro %}

{% macro correct_if(condition) -%} if({{ condition }}, 'correct', 'incorrect') {%- endmacro %}

{# R7, of a finding, its label in lower case, and its source. #}
{% macro outcome(f, word, source) -%}
    {% set threshold = '{thresholds:Array(Float64)}[indexOf({limited:Array(String)}, %s.evaluation)]' % f %}
    multiIf({{ f }}.fault != '', {{ f }}.fault,
        {{ f }}.passed IN {{ meanings.STATED }}, toString({{ f }}.passed),
        has({right_words:Array(String)}, {{ word }}), 'correct', has({wrong_words:Array(String)}, {{ word }}), 'incorrect',
        {{ word }} IN {{ right }}, 'correct', {{ word }} IN {{ wrong }}, 'incorrect',
        {{ word }} IN {{ yes }} OR {{ word }} IN {{ no }}, {{ correct_if('(%s IN %s) != %s.lower_is_better' % (word, yes, f)) }},
        {{ f }}.score IS NOT NULL AND has({limited:Array(String)}, {{ f }}.evaluation),
            {{ correct_if('if(%s.lower_is_better OR has({ceilings:Array(String)}, %s.evaluation), -1, 1) * (%s.score - %s) >= 0' % (f, f, f, threshold)) }},
        lower({{ f }}.passed) IN {{ yes }}, 'correct', lower({{ f }}.passed) IN {{ no }}, 'incorrect',
        ifNull({{ f }}.score, 2) IN (0, 1) AND ({{ word }} = '' OR toFloat64OrNull({{ word }}) IS NOT NULL)
            AND NOT has({scales:Array(String)}, {{ source }} || ':' || {{ f }}.evaluation),
            {{ correct_if('(%s.score = 1) != %s.lower_is_better' % (f, f)) }},
        'unscored')
{%- endmacro %}

{% macro rates(name) -%} CAST({{ '{%s:Array(String)}' % name }}, 'Array(Decimal(38, 21))') {%- endmacro %}

{% macro known_sum(costs) -%} arraySum(its_cost -> ifNull(its_cost, 0), {{ costs }}) {%- endmacro %}

{# R9. The rates of all price names stand in one list, and each name has its stretch of that. #}
{% macro priced() -%}
SELECT
    * EXCEPT (rates, listed, amounts, found),
    arrayMap((i, rate, its, origin) -> if(origin = '', i.cost, toDecimal128(round(arraySum(its) + {{ rates('per_call') }}[rate], 12), 12)),
        items, rates, amounts, found) AS item_costs,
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
        arrayMap(rate -> {origins:Array(String)}[rate], rates) AS listed,
        -- A part that has no rate has -1, and makes the cost unknown.
        arrayMap((i, rate) -> arrayMap((count, nth) -> {{ rates('of_parts') }}[(rate - 1) * {{ parts | length }} + nth] * count,
            i.parts, arrayEnumerate(i.parts)), items, rates) AS amounts,
        arrayMap((origin, its) -> if(arrayMin(its) < 0, '', origin), listed, amounts) AS found
    FROM ({{ caller() }})
)
{%- endmacro %}

{% macro last_stage() -%}
{% set drafts = caller() %}
SELECT
    {{ stored | join(', ') }}, item_costs, item_origins, item_priced_as,
    {{ verdict_columns('its_readings', 'standing') }},
    arrayStringConcat(its_notes, ' ') AS notes,
    toJSONString(arrayMap(m -> (m.1, m.2, m.3, m.4, m.5, m.6, m.7, m.8), its_readings)) AS readings,
    sign * times AS n,
    if(kind = 'decision', ifNull(cost, 0), 0) * sign AS cost_usd,
    (kind = 'decision' AND cost IS NULL) * sign AS unpriced,
    (kind = 'decision' AND case_id != '') * sign AS with_case,
    (kind = 'decision') * (its_calls + its_failed_calls) * sign AS held_calls,
    -- An episode pays what it states above its calls' cost, unless one around it does. If it states less, nothing is taken off.
    ((known + added) * pays + greatest(ifNull(stated_cost, 0) - known, 0) * (outermost OR (kind = 'grader_spend' AND NOT is_paid)))
        * sign AS spend_usd,
    its_calls * pays * sign AS calls,
    its_failed_calls * pays * sign AS failed_calls,
    (arrayCount((i, its_cost) -> i.form = 'call' AND its_cost IS NULL, items, item_costs) + countEqual(costs.usd, NULL))
        * pays * sign AS unpriced_calls,
    arraySum(i -> ifNull(i.input_tokens, 0), items) * pays * sign AS input_tokens,
    arraySum(i -> ifNull(i.output_tokens, 0), items) * pays * sign AS output_tokens,
    {% for kind in cost_kinds if kind != 'model' %}
    arraySum(its -> if(its.kind = '{{ kind }}', ifNull(its.usd, 0), 0), costs) * pays * sign AS {{ kind }}_usd,
    {% endfor %}
    crashes * sign AS crashed_runs,
    (kind = 'decision' AND conversation != '') * sign AS with_conversation,
    arraySum(items.cached_tokens) * pays * sign AS cached_input_tokens,
    countEqual(CAST(items.form, 'Array(String)'), 'cache_hit') * pays * sign AS cache_hits,
    agent_run.looped AS looped,
    -- Whether /quality may have something to say of it.
    kind IN ('unmatched', 'notice') OR length(standing) < length(grades) OR arrayExists(m -> m.source = 'unknown', standing)
        OR has(item_costs, NULL) OR has(costs.usd, NULL) OR arrayExists(i -> i.shared_id, items) AS troubled
FROM (
    SELECT
        *,
        {{ standing('scored') }} AS standing,
        {{ notes('its_readings') }} AS its_notes,
        {{ known_sum('item_costs') }} AS known,
        {{ known_sum('costs.usd') }} AS added,
        -- Its parts are its calls, or else the episodes inside it that state their costs, and the rest of its calls.
        if(empty(inner_costs), item_costs, arrayMap(
            (stated, its) -> if(stated IS NULL AND has(its, NULL), NULL, greatest(ifNull(stated, 0), {{ known_sum('its') }})),
            inner_costs,
            arraySplit((_, nth) -> nth = 1,
                arraySort((_, place) -> place, arraySlice(item_costs, 1, length(inner_places)), inner_places),
                arrayEnumerateUniq(arraySort(inner_places))))) AS of_parts,
        if(has(costs.usd, NULL) OR (stated_cost IS NULL AND has(of_parts, NULL)), NULL,
            ifNull(stated_cost, {{ known_sum('of_parts') }}) + added) AS cost,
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
                    arrayMap((m, word, who) -> {{ outcome('m.finding', 'word', 'who.1') }},
                        marks, arrayMap(m -> lowerUTF8(m.finding.label), marks), said) AS outcomes
                FROM ({% call priced() %}{{ drafts }}{% endcall %})
            )
        )
    )
)
{%- endmacro %}
