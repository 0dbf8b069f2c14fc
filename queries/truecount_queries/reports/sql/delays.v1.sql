{% from 'macros/filters.sql' import decisions with context %}
{% from 'macros/headline.sql' import counted with context %}
{% from 'macros/verdicts.sql' import is_scored, parsed %}
-- How many seconds after a decision its grades come: the median, the 95th and the 99th percentile,
-- in all and then for each type of decision.
WITH
    {{ counted() }},
    arraySlice({{ parsed('readings') }}, 1, length(grade_times)) AS own,
    {% for name, other in [('math', 'reality'), ('reality', 'math')] %}
    arrayFirst((_, m) -> m.source = '{{ name }}' AND {{ is_scored('m') }}, grade_times, own) * ({source:String} != '{{ other }}') AS by_{{ name }},
    {% endfor %}
    toUnixTimestamp64Nano(time) AS time_ns
SELECT grouping(decision_type) AS in_all, count() AS decisions,
    quantilesExact(0.5, 0.95, 0.99)(intDiv(greatest(by_math, by_reality, time_ns) - time_ns, 1000000000)) AS seconds
FROM {{ decisions() }}
WHERE counted
GROUP BY ROLLUP(decision_type)
HAVING decisions > 0
ORDER BY in_all DESC
