{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/headline.sql' import counted, figures, key_columns, key_names, measures, row_keys with context %}
-- The headline for each combination of the keys in `by`.
WITH
    {{ counted() }}
SELECT
    {{ key_columns() }},
    {{ figures() }}
FROM {{ cells('decision', measures, row_keys, split=true) }}
WHERE counted
GROUP BY {{ key_names() }}
LIMIT {limit:UInt64}
