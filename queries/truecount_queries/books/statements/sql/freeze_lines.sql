{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/headline.sql' import counted with context %}
{% set kinds, measures = 'decision spend grader_spend', 'cost_usd unpriced spend_usd unpriced_calls' %}
{% macro lines(key, value, in_rows) -%}
    SELECT
        {statement:String}, toString({{ key }}) AS its_key, toString({{ value }}) AS its_value, {{ in_rows }},
        sumIf(n, counted) AS its_decisions, sumIf(n, is_correct), sumIf(n - unpriced, is_correct), sumIf(unpriced, counted),
        sumIf(cost_usd, counted), sum(spend_usd) AS its_spend, sum(unpriced_calls) AS its_unpriced
    FROM {{ caller() }}
    GROUP BY its_key, its_value
    HAVING (its_key = '' OR its_value != '') AND (its_decisions != 0 OR its_spend != 0 OR its_unpriced != 0)
{%- endmacro %}
-- The line that has no key holds the statement's totals.
WITH
    {{ counted() }}
SELECT * FROM (
{% call lines('pair.1', 'pair.2', 'false') %}
    {{ cells(kinds, measures, dimension_keys.split()) }} AS cell
    ARRAY JOIN [('', ''){% for key in dimension_keys.split() %}, ('{{ key }}', toString({{ key }})){% endfor %}] AS pair
{% endcall %}

UNION ALL
{% call lines("'label.' || label_key", 'label_value', 'sum(held_calls + calls + failed_calls) > 0') %}
    {{ cells(kinds, measures ~ ' held_calls calls failed_calls', ['label_key', 'label_value'],
        rows='counted_v1 ARRAY JOIN mapKeys(labels) AS label_key, mapValues(labels) AS label_value') }}
{% endcall %}
)
