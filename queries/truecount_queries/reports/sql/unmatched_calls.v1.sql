{% import 'macros/bills.sql' as bills with context %}
-- The calls that only a bill has, that only the count has, or whose costs differ. The greatest difference first.
WITH
    if(is_billed, billed_day, own_day) AS day,
    -- Who bills the calls that a bill does not list is worked out beforehand.
    if(is_billed, billed_provider, transform(placed, {placed:Array(String)}, {sellers:Array(String)}, '')) AS its_provider
SELECT
    multiIf(NOT is_billed, 'counted_only', calls = 0, 'billed_only', 'other_cost') AS its_match,
    if(calls = 0, billed_time, start) AS time, its_provider, if(calls = 0, billed_model, call_model) AS its_model,
    response_id, trace_id, if(is_billed, billed_usd, NULL) AS its_billed_usd, if(calls = 0, NULL, cost) AS counted_usd
FROM (
    SELECT
        {{ bills.hash }} AS hash, own_day, start, toString(call_model) AS call_model, response_id, trace_id, cost, sum(sign) AS calls,
        concatWithSeparator(char(30), toString(own_day), call_model, toString(price_name), id_prefix) AS placed
    FROM {{ bills.counted_calls() }}
    WHERE has_id AND (placed IN {placed:Array(String)} OR hash IN (SELECT call.hash FROM bills ARRAY JOIN bills.calls AS call))
    GROUP BY hash, own_day, start, call_model, response_id, trace_id, cost, placed
    HAVING calls > 0
) AS counted
FULL JOIN {{ bills.billed_calls() }} AS billed ON counted.hash = billed.hash
WHERE day >= toDate32({{ bills.start }}) AND day < toDate32({{ bills.end }}) AND its_provider != ''
    AND (NOT is_billed OR calls = 0 OR ifNull(abs(cost - billed_usd) > billed_rounding, true))
    AND (empty({provider:Array(String)}) OR has({provider:Array(String)}, its_provider)) AND ({match:String} = '' OR {match:String} = its_match)
ORDER BY abs(ifNull(its_billed_usd, 0) - ifNull(counted_usd, 0)) DESC, time, response_id, billed.hash
LIMIT {limit:UInt64}
