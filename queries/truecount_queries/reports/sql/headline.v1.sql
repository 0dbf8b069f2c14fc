{% from 'macros/filters.sql' import filtered with context %}
{% from 'macros/headline.sql' import counted, figures with context %}
-- What a correct decision costs, by one source of proof, and how much of the agents' spend it has graded.
WITH
    {{ counted() }}
SELECT
    {{ figures() }},
    toFloat64(sumIf(spend_usd, fact = 'spend' AND has(graded_by, {source:String})))
        / nullIf(toFloat64(sumIf(spend_usd, fact = 'spend')), 0) AS coverage
FROM {{ filtered(['decision', 'spend'], totals=true) }}
