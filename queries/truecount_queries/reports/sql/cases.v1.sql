{% from 'macros/cases.sql' import by_case, clusters, unit with context %}
{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/headline.sql' import counted, grouped_key_columns, key_names, row_keys with context %}
-- How a breakdown's decisions and their costs cluster into cases, or else conversations: the sums that intervals and tests need.
SELECT
    grouped_by, {{ key_names() }},
    {{ clusters() }},
    sum(priced) AS cost_n, sum(priced_passed) AS cost_y, toFloat64(sum(its_usd)) AS cost_x,
    {{ by_case('priced', 'priced * priced') }} AS cost_nn,
    {{ by_case('priced_passed', 'priced_passed * priced_passed') }} AS cost_yy,
    {{ by_case('squares', 'spent * spent') }} AS cost_xx,
    {{ by_case('spent', 'spent * priced') }} AS cost_xn,
    {{ by_case('spent_passing', 'spent * priced_passed') }} AS cost_xy
FROM (
    WITH
        {{ counted() }}
    SELECT
        {{ grouped_key_columns() }}, its_case,
        sum(n) AS size, sumIf(n, is_correct) AS passed,
        sum(n - unpriced) AS priced, sumIf(n - unpriced, is_correct) AS priced_passed,
        sum(cost_usd) AS its_usd, toFloat64(its_usd) AS spent, toFloat64(sumIf(cost_usd, is_correct)) AS spent_passing,
        toFloat64(sum(cost_squares)) AS squares
    FROM {{ cells('decision', 'cost_usd unpriced cost_squares', row_keys + [unit ~ ' AS its_case'], split=true) }} AS cell
    ARRAY JOIN {groupings:Array(Array(String))} AS grouped_by
    WHERE counted
    GROUP BY grouped_by, {{ key_names() }}, its_case
)
GROUP BY grouped_by, {{ key_names() }}
LIMIT {limit:UInt64}
