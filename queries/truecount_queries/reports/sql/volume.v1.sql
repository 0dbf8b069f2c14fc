{% from 'macros/filters.sql' import cells, conditions with context %}
{% set hours_ago = "intDiv(latest.2[indexOf(latest.1, decision_type)] - toUnixTimestamp64Nano(time), 3600000000000) AS hours_ago" %}
-- Each lead model's work on each type of decision, in that type's last week and before it.
WITH (
    SELECT (groupArray(its_type), groupArray(its_latest))
    FROM (
        SELECT toString(decision_type) AS its_type, toUnixTimestamp64Nano(max(time)) AS its_latest
        FROM counted_v1
        WHERE kind IN ('decision', 'spend')
{{ conditions() }}
        GROUP BY decision_type
    )
) AS latest
SELECT
    decision_type, lead_model,
    sumIf(calls, hours_ago < 168) AS recent_calls,
    sumIf(calls, hours_ago >= 168) AS earlier_calls,
    toFloat64(sumIf(spend_usd, hours_ago < 168)) AS recent_spend,
    maxIf(hours_ago, hours_ago < 168) AS oldest_hour,
    uniqExactIf(hours_ago, hours_ago < 168) AS busy_hours,
    -- Work that comes in batches is measured by the latest, which is taken to be over within two days.
    sumIf(calls, hours_ago < 48) AS batch_calls,
    toFloat64(sumIf(spend_usd, hours_ago < 48)) AS batch_spend,
    minIf(hours_ago, hours_ago >= 48) AS hour_before_batch,
    intDiv(arrayMax(latest.2) - latest.2[indexOf(latest.1, decision_type)], 3600000000000) >= 168 AS is_idle
FROM {{ cells('decision spend', 'calls spend_usd', ['decision_type', 'lead_model', hours_ago]) }}
GROUP BY decision_type, lead_model
LIMIT {limit:UInt64}
