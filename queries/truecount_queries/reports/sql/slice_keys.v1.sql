{% from 'macros/filters.sql' import conditions with context %}
-- The labels that decisions have, the commonest first, with about how many values each takes.
SELECT 'label.' || name AS key, uniq(value) AS distinct_values, sum(n) AS decisions
FROM counted_v1
ARRAY JOIN mapKeys(labels) AS name, mapValues(labels) AS value
WHERE kind = 'decision'
{{ conditions() }}
GROUP BY name
HAVING decisions > 0
ORDER BY decisions DESC, key
LIMIT {limit:UInt64}
