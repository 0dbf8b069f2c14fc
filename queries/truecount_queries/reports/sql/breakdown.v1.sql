{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/headline.sql' import counted, crashes, figures, key_columns, key_names, left_by_crash, measures, row_keys with context %}
-- The headline for each combination of the keys in `by`.
WITH
    {{ counted() }}
SELECT
    {{ key_columns() }},
    {{ figures() }},
    {{ crashes() }}
FROM {{ cells('decision spend', measures ~ ' crashed_runs spend_usd', row_keys, split=true, only="(kind = 'decision' OR crashed)") }}
WHERE counted OR ({{ left_by_crash }})
GROUP BY {{ key_names() }}
HAVING decisions != 0 OR crashes != 0 OR crashed_spend != 0
LIMIT {limit:UInt64}
