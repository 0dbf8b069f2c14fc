{% from 'macros/filters.sql' import filtered with context %}
{% from 'macros/headline.sql' import counted with context %}
-- How many seconds after a decision its grades come: the median, the 95th and the 99th percentile,
-- in all and then for each type of decision.
WITH
    {{ counted() }},
    JSONExtractInt(detail, 'delays', 'math') * ({source:String} != 'reality') AS by_math,
    JSONExtractInt(detail, 'delays', 'reality') * ({source:String} != 'math') AS by_reality
SELECT grouping(decision_type) AS in_all, count() AS decisions,
    quantilesExact(0.5, 0.95, 0.99)(greatest(by_math, by_reality)) AS seconds
FROM {{ filtered(['decision']) }}
WHERE counted
GROUP BY ROLLUP(decision_type)
HAVING decisions > 0
ORDER BY in_all DESC
