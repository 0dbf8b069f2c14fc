{# For each changed decision, what each cause has added to the figures.

   Rows of the two sides are one decision if they have the same anchor: the lowest of their calls that both sides have.
   So a ticket that has gained a turn is the same ticket. #}
{% macro on_both_sides(call) -%}
    {{ call }} IN (SELECT arrayJoin(calls) AS its FROM {{ changed }} GROUP BY its HAVING min(is_now) != max(is_now))
{%- endmacro %}

{% macro moves() -%}
(
    WITH
        then_grades != now_grades OR now_relatives > then_relatives AS has_new_grades,
        then_calls = now_calls AS has_same_calls,
        then_decisions = now_decisions AS stays,
        multiIf(
            if(has_new_grades, has_lost_grades, has_lost_calls), 'erased',
            NOT seen_then, multiIf(traced_late, 'late_decisions', graded_late, 'late_grades', 'reconfigured'),
            NOT seen_now, if({reread:Bool}, 'reconfigured', 'late_decisions'),
            has_new_grades, if(now_decisions > then_decisions, 'late_grades', 'regraded'),
            has_left, if({reread:Bool} AND has_same_calls, 'reconfigured', 'late_decisions'),
            {reconfigured:Bool}, 'reconfigured',
            NOT has_same_calls, 'late_decisions',
            now_decisions > then_decisions, 'late_grades', 'regraded') AS of_verdict,
        -- A decision that stays can change its cost by its calls' prices, by late calls, by new outcomes' costs, and otherwise.
        if(stays AND {new_prices:Bool},
            arraySum((before, after, then_held, now_held) -> if(then_held = 1 AND now_held = 1, after - before, 0),
                each_call.2, each_call.3, each_call.4, each_call.5), 0) AS repriced_usd,
        if(stays, late_calls_usd, 0) AS late_usd,
        now_usd - then_usd - repriced_usd - late_usd AS beyond_calls_usd,
        has_lost_calls OR (has_lost_grades AND has_new_grades) AS has_lost_a_part,
        -- Whether new prices can be in that, though they are not among the calls'.
        {new_tool_prices:Bool} OR ({new_prices:Bool} AND NOT is_by_call) AS may_be_repriced,
        -- A statement has only the sum of the other costs, so outcomes get as much of its change as they now state.
        if(stays AND has_new_grades AND then_unpriced + now_unpriced = 0 AND NOT has_lost_a_part,
            least(if(may_be_repriced AND now_outcomes_usd = 0, 0, beyond_calls_usd), now_outcomes_usd), 0) AS regraded_usd,
        -- A tool's first price adds a cost, and so changes `usage`. A void can only take a cost away.
        then_usage = now_usage OR ({new_tool_prices:Bool} AND (beyond_calls_usd > 0 OR NOT {reread:Bool})) AS has_same_usage,
        multiIf(
            NOT stays, of_verdict,
            has_lost_a_part, 'erased',
            ({new_prices:Bool} AND now_unpriced < then_unpriced) OR (may_be_repriced AND has_same_calls AND has_same_usage), 'repriced',
            has_late_calls, 'late_decisions',
            has_new_grades, 'regraded',
            {reread:Bool}, 'reconfigured', 'late_decisions') AS of_cost,
        if(stays AND now_unpriced = 0, now_correct - then_correct, 0) AS turned
    SELECT
        anchor, its_time AS time, its_id AS id, move.1 AS cause,
        move.2 AS decisions, move.3 AS correct, move.4 AS priced_correct, move.5 AS unpriced, move.6 AS spend_usd
    FROM (
        SELECT
            anchor, min(time) AS its_time, argMax(id, (is_now, counted, grades != 0, length(calls))) AS its_id,
            NOT min(is_now) AS seen_then, max(is_now) AS seen_now, NOT max(is_now AND selected) AS has_left,
            max(is_traced_late) AS traced_late, max(is_graded_late) AS graded_late,
            max(lost_calls) AS has_lost_calls, max(lost_grades) AS has_lost_grades,
            {% for side, test in [('then', 'NOT is_now'), ('now', 'is_now')] %}
            countIf(counted AND {{ test }}) AS {{ side }}_decisions,
            countIf(correct AND {{ test }}) AS {{ side }}_correct,
            countIf(correct AND NOT unpriced AND {{ test }}) AS {{ side }}_priced_correct,
            countIf(unpriced AND {{ test }}) AS {{ side }}_unpriced,
            sumIf(cost_usd, {{ test }}) AS {{ side }}_usd,
            sumIf(usage, counted AND {{ test }}) AS {{ side }}_usage,
            sumIf(grades, {{ test }}) AS {{ side }}_grades,
            maxIf(relatives, {{ test }}) AS {{ side }}_relatives,
            argMaxIf(arraySum(calls), (counted, length(calls)), {{ test }}) AS {{ side }}_calls,
            {% endfor %}
            sumMapIf(calls, arrayMap(usd -> usd * (NOT is_now), call_costs), arrayMap(usd -> usd * is_now, call_costs),
                arrayMap(_ -> toUInt8(NOT is_now), calls), arrayMap(_ -> toUInt8(is_now), calls), costs_its_calls AND {new_prices:Bool}) AS each_call,
            minIf(costs_its_calls, counted) AS is_by_call, sum(outcomes_usd) AS now_outcomes_usd,
            maxIf(has(shared, false), is_now AND counted) AS has_late_calls,
            sumIf(arraySum((usd, is_shared) -> usd * (NOT is_shared), call_costs, shared), is_now AND costs_its_calls) AS late_calls_usd
        FROM (
            SELECT
                *, arrayMap(its_call -> toBool({{ on_both_sides('its_call') }}), calls) AS shared,
                arrayMin(if(has(shared, true), arrayFilter((_, is_shared) -> is_shared, calls, shared), calls)) AS anchor
            FROM {{ changed }}
        )
        GROUP BY anchor
        HAVING (then_decisions, then_correct, then_unpriced, then_usd) != (now_decisions, now_correct, now_unpriced, now_usd)
            OR has_late_calls
    )
    ARRAY JOIN CAST([
        (of_verdict, now_decisions - then_decisions, now_correct - then_correct, turned, 0, 0),
        (of_cost, 0, 0, now_priced_correct - then_priced_correct - turned, now_unpriced - then_unpriced,
            beyond_calls_usd - regraded_usd),
        ('regraded', 0, 0, 0, 0, regraded_usd),
        ('repriced', 0, 0, 0, 0, repriced_usd),
        ('late_decisions', 0, 0, 0, 0, late_usd)
    ], 'Array(Tuple(String, Int64, Int64, Int64, Int64, Decimal(38, 12)))') AS move
)
{%- endmacro %}
