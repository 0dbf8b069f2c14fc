{% macro rates(since, until) -%}
        WITH
            {{ period(since, until) | indent(8) }},
            {{ figures('source') | indent(8) }}
        SELECT source, service, decision_type, decisions AS total, correct AS passed, correct_rate AS rate
        FROM {{ totals() }}
        ARRAY JOIN ['math', 'reality'] AS source
        WHERE kind = 'decision' AND layer = 'online'
            AND {{ in_period() | indent(8) }}
        GROUP BY source, service, decision_type
        HAVING decisions >= 20
{%- endmacro %}
{# Each decision type against its own last week, so that a change of mix is no fall. Nor is what chance explains. #}
WITH (recent.passed + earlier.passed) / (recent.total + earlier.total) AS pooled
SELECT
    $start_datetime AS ts, source, {{ named('service') }} AS service_name, {{ named('decision_type') }} AS decision,
    round(100 * (earlier.rate - recent.rate), 1) AS value
FROM (
        {{ rates('$start_timestamp_ms', '$end_timestamp_ms') }}
) AS recent
INNER JOIN (
        {{ rates('$start_timestamp_ms - 7 * 86400000', '$start_timestamp_ms') }}
) AS earlier USING (source, service, decision_type)
WHERE earlier.rate - recent.rate > 3 * sqrt(pooled * (1 - pooled) * (1 / recent.total + 1 / earlier.total))
