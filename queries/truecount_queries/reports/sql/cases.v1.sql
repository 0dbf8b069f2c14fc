{% from 'macros/cases.sql' import by_case, clusters, spilling %}
{% from 'macros/filters.sql' import filtered with context %}
{% from 'macros/headline.sql' import counted, key_columns, key_names with context %}
-- How a breakdown's decisions and their costs cluster into cases: the sums that intervals and tests need.
SELECT
    {{ key_names() }},
    {{ clusters() }},
    sum(priced) AS cost_n, sum(priced_passed) AS cost_y, sum(spent) AS cost_x,
    {{ by_case('priced', 'priced * priced') }} AS cost_nn,
    {{ by_case('priced_passed', 'priced_passed * priced_passed') }} AS cost_yy,
    {{ by_case('squares', 'spent * spent') }} AS cost_xx,
    {{ by_case('spent', 'spent * priced') }} AS cost_xn,
    {{ by_case('spent_passing', 'spent * priced_passed') }} AS cost_xy
FROM (
    WITH
        {{ counted() }}
    SELECT
        {{ key_columns() }}, about['case'] AS case_id,
        sum(n) AS size, sumIf(n, is_correct) AS passed, sum(with_case) AS cased,
        sum(n - unpriced) AS priced, sumIf(n - unpriced, is_correct) AS priced_passed,
        toFloat64(sum(spend_usd)) AS spent, toFloat64(sumIf(spend_usd, is_correct)) AS spent_passing,
        toFloat64(sum(spend_squares)) AS squares
    FROM {{ filtered(['decision'], split=true) }}
    WHERE counted
    GROUP BY {{ key_names() }}, case_id
)
GROUP BY {{ key_names() }}
LIMIT {limit:UInt64}
{{ spilling() }}
