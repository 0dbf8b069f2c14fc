{% from 'macros/filters.sql' import cells, conditions with context %}
{% set hours_ago = 'intDiv(latest - toUnixTimestamp64Nano(time), 3600000000000) AS hours_ago' %}
-- Each lead model's work on each type of decision in the data's last week, and how many hours of history there are.
WITH (
    SELECT least(max(toUnixTimestamp64Nano(time)), toUnixTimestamp64Nano(now64(9)))
    FROM counted_v1
    WHERE kind IN ('decision', 'spend')
{{ conditions() }}
) AS latest
SELECT
    decision_type, lead_model,
    sumIf(calls, hours_ago < 168) AS recent_calls,
    toFloat64(sumIf(spend_usd, hours_ago < 168)) AS recent_spend,
    max(hours_ago) AS oldest_hour,
    groupUniqArrayIf(greatest(hours_ago, 0), hours_ago < 168) AS busy_hours
FROM {{ cells('decision spend', 'calls spend_usd', ['decision_type', 'lead_model', hours_ago]) }}
GROUP BY decision_type, lead_model
LIMIT {limit:UInt64}
