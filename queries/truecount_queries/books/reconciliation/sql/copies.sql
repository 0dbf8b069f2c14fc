{% import 'macros/bills.sql' as bills with context %}
-- What the calls that have the same tokens as another cost, in the order of `Copies`.
SELECT
    own_day, model_id,
    sum(usd * (calls - moments) / calls), sum(usd * (calls - 1) / calls), sum(usd * intDiv(calls, 2) / calls)
FROM (
    SELECT
        own_day, transform(toString(call_model), {models:Array(String)}, {model_ids:Array(String)}, '') AS model_id,
        sum(sign) AS calls, sum(ifNull(cost, 0) * sign) AS usd,
        -- Calls that begin within half a second of each other share a moment.
        1 + arrayCount(step -> step > 500000000, arrayDifference(sumMap([start], [toInt64(sign)]).1)) AS moments
    FROM {{ bills.counted_calls() }}
    WHERE own_day IN {days:Array(Date32)} AND call_model IN {models:Array(String)} AND input_tokens > 0
    GROUP BY own_day, model_id, input_tokens, output_tokens
    HAVING calls > 1
)
GROUP BY own_day, model_id
