{% import 'macros/bills.sql' as bills with context %}
{% from 'macros/filters.sql' import conditions with context %}
{% set by_call = uses('by_call') %}
-- The counted side of a reconciliation: every call once, summed by its UTC day and by all that tells its seller and rates.
WITH
    {% if by_call %}
    -- From a minute before each export's first call to a minute after its last.
    (
        SELECT groupArray((first - 60000000000, last + 60000000000))
        FROM (SELECT minArray(calls.time) AS first, maxArray(calls.time) AS last FROM bills WHERE notEmpty(calls.time) GROUP BY id, place)
    ) AS stretches,
    {% endif %}
    -- A call that a bill lists belongs to the day on which it was billed.
    {{ 'if(is_billed, billed_day, own_day)' if by_call else 'own_day' }} AS day,
    toDateTime64(day, 9, 'UTC') AS time, toStartOfMonth(day) AS month,
    (true
{{ conditions() }}
    ) AS is_selected,
    ifNull(cost, 0) * sign AS signed_usd
SELECT
    day, call_model, price_name, id_prefix, has_id, is_stated, cost IS NULL AS is_unpriced,
    -- Long inputs have rates of their own, which begin at these sizes.
    roundDown(input_tokens, [0, 32001, 128001, 200001, 256001, 272001, 512001]) AS size,
    {% if by_call %}
    billed_provider, billed_model_id,
    sumIf(billed_usd * sign, is_billed) AS matched_usd,
    sumIf(sign, is_billed AND abs(cost - billed_usd) > billed_rounding) AS other_cost_calls,
    sumIf(signed_usd, NOT is_billed AND NOT arrayExists(its -> start BETWEEN its.1 AND its.2, stretches)) AS outside_usd,
    {% endif %}
    sum(sign) AS calls, sum(signed_usd) AS usd,
    sumIf(sign, is_selected) AS selected_calls, sumIf(signed_usd, is_selected) AS selected_usd,
    -- A call that starts in a day's last ten minutes may be billed on the next.
    sumIf(signed_usd, intDiv(start, 1000000000) % 86400 >= 85800) AS late_usd,
    sum(input_tokens * sign) AS all_input_tokens, sum(output_tokens * sign) AS all_output_tokens,
    -- These tell how much the calls differ in size and shape.
    sum(toInt128(input_tokens) * input_tokens * sign) AS input_squares, sum(toInt128(output_tokens) * output_tokens * sign) AS output_squares,
    sum(toInt128(input_tokens) * output_tokens * sign) AS products,
    sumForEach(arrayResize(arrayMap(count -> count * sign, parts), {{ parts | length }})) AS all_parts
FROM {{ bills.counted_calls() }} AS counted
{% if by_call %}
LEFT JOIN {{ bills.billed_calls() }} AS billed ON {{ bills.hash }} = billed.hash
{% endif %}
-- The day on either side of the period is here too, and none of its calls is selected.
WHERE day BETWEEN toDate32({{ bills.start }}) - 1 AND toDate32({{ bills.end }})
GROUP BY day, call_model, price_name, id_prefix, has_id, is_stated, is_unpriced, size{{ ', billed_provider, billed_model_id' if by_call }}
HAVING calls != 0
