{% from 'macros/filters.sql' import filtered with context %}
{% from 'macros/headline.sql' import counted, figures, key_columns, key_names with context %}
-- The headline for each combination of the keys in `by`.
WITH
    {{ counted() }}
SELECT
    {{ key_columns() }},
    {{ figures() }}
FROM {{ filtered(['decision'], split=true) }}
WHERE counted
GROUP BY {{ key_names() }}
LIMIT {limit:UInt64}
