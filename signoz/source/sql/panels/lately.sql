{# SigNoz opens a dashboard on the last 30 minutes, whatever the dashboard asks for. These do not go by that. #}
SELECT `Period`, `Cost per correct (USD)`, `Correct rate`, `Decisions`
FROM (
{% for days, name in [(1, '24 hours'), (30, '30 days')] %}
    SELECT * FROM (
        WITH
            {{ period('$end_timestamp_ms - %d * 86400000' % days) | indent(8) }},
            {{ figures('$grade_source') | indent(8) }}
        SELECT
            {{ days }} AS days, '{{ name }}' AS `Period`, {{ cost_per_correct_in_words() }} AS `Cost per correct (USD)`,
            correct_rate AS `Correct rate`, decisions AS `Decisions`
        FROM {{ totals() }}
        WHERE kind = 'decision' AND {{ chosen() | indent(8) }}
            AND {{ in_period() | indent(8) }}
        HAVING decisions > 0
    )
    {{ 'UNION ALL' if not loop.last }}
{% endfor %}
)
ORDER BY days
