{% from 'books/statements/sql/frozen.sql' import kept with context %}
{% from 'books/statements/sql/moves.sql' import moves with context %}
{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/headline.sql' import counted with context %}
{% macro of_rows(cause, sign, rows) -%}
    SELECT '{{ cause }}',
        {% for test in ['counted', 'correct', 'correct AND NOT unpriced', 'unpriced'] %}
        {{ sign }} * toInt64(countIf({{ test }})),
        {% endfor %}
        {{ sign }} * sum(cost_usd)
    FROM {{ rows }}
{%- endmacro %}
-- What each cause has added to a statement's figures.
SELECT
    cause, sum(decisions) AS decisions, sum(correct) AS correct, sum(priced_correct) AS priced_correct,
    sum(unpriced) AS unpriced, sum(spend_usd) AS spend_usd
FROM (
    SELECT cause, decisions, correct, priced_correct, unpriced, spend_usd FROM {{ moves() }}

    -- The rows that are not among the changed ones differ only in their prices.
    UNION ALL
    SELECT * FROM (
        WITH
            {{ counted() }}
        SELECT 'repriced', sumIf(n, counted), sumIf(n, is_correct), sumIf(n - unpriced, is_correct), sumIf(unpriced, counted), sumIf(cost_usd, counted)
        FROM {{ cells('decision', 'cost_usd unpriced') }}
    )
    UNION ALL {{ of_rows('repriced', -1, changed ~ ' WHERE is_now') }}
    UNION ALL {{ of_rows('repriced', -1, kept) }}
    UNION ALL {{ of_rows('repriced', 1, changed ~ ' WHERE NOT is_now') }}

    -- What the totals have beyond the rows was erased.
    UNION ALL {{ of_rows('erased', 1, kept) }}
    UNION ALL
    SELECT 'erased', -decisions, -correct, -priced_correct, -unpriced, -spend_usd
    FROM statement_lines WHERE statement = {statement:String} AND key = ''
)
GROUP BY cause
