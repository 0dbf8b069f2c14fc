{% from 'macros/headline.sql' import counted with context %}
{% from 'macros/slices.sql' import signed_decisions with context %}
{% set tried = dimensions | selectattr('name', 'in', ['decision_type', 'difficulty', 'service', 'deployment', 'layer', 'lead_model'] + revisions) | list %}
-- The decisions of known cost, by each value of each label and of each dimension that is no id. The key '' has them all.
WITH
    {{ counted('unpriced = 0') }},
    toFloat64(cost_usd) AS usd
SELECT key, value, sum(n) AS decisions, sumIf(n, is_correct) AS correct, toFloat64(sum(cost_usd)) AS spend, sum(usd * abs(usd)) AS squares
-- A random sample, in which a row that was taken back comes with its cancellation.
FROM {{ signed_decisions('row_hash % {one_in:UInt64} = 0') }} AS its
ARRAY JOIN
    arrayConcat([''{% for its in tried %}, '{{ its.name }}'{% endfor %}], arrayMap(name -> 'label.' || name, mapKeys(labels))) AS key,
    arrayConcat([''{% for its in tried %}, {{ its.column }}{% endfor %}], mapValues(labels)) AS value
WHERE counted AND (value != '' OR key = '')
GROUP BY key, value
HAVING decisions != 0
ORDER BY decisions DESC, key, value
LIMIT {most_values:UInt64} BY key
