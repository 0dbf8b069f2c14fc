{% from 'macros/signoz.sql' import tables with context %}
-- A bucket has changed when its count has. That holds however late or out of order a row commits.
{% for signal, table in tables.items() %}
SELECT '{{ signal }}' AS signal, ts_bucket_start AS bucket, count() AS rows
FROM {{ table }}
WHERE ts_bucket_start BETWEEN {since:UInt64} AND {until:UInt64}
GROUP BY bucket
{{ 'UNION ALL' if not loop.last }}
{% endfor %}
