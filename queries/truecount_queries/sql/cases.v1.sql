{% from 'macros/filters.sql' import filtered with context %}
{% from 'macros/headline.sql' import counted, key_columns, key_names with context %}
-- How a breakdown's decisions cluster into cases: the sums that an interval needs where cases repeat.
SELECT
    {{ key_names() }},
    sum(size) AS decisions,
    sum(passed) AS correct,
    -- A decision with no case is a case of its own.
    sum(if(case_id = '', size, 1)) AS cases,
    sum(if(case_id = '', size, size * size)) AS size_squares,
    sum(if(case_id = '', passed, passed * passed)) AS correct_squares,
    sum(if(case_id = '', passed, size * passed)) AS products
FROM (
    WITH
        {{ counted() }}
    SELECT {{ key_columns() }}, about['case'] AS case_id, sum(n) AS size, sumIf(n, is_correct) AS passed
    FROM {{ filtered(['decision'], split=true) }}
    WHERE counted
    GROUP BY {{ key_names() }}, case_id
)
GROUP BY {{ key_names() }}
