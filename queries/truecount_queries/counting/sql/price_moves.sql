{% from 'counting/sql/last_stage.sql' import priced %}
-- The calls whose cost these rates would change, by model.
SELECT
    item.model AS model,
    sum(sign) AS calls,
    toFloat64(sum(ifNull(before, 0) * sign)) AS before_usd,
    toFloat64(sum(ifNull(after, 0) * sign)) AS after_usd,
    sum((before IS NULL) * sign) AS unpriced_before,
    sum((after IS NULL) * sign) AS unpriced_after
FROM (
    {% call priced() %}
    SELECT sign, items, item_costs AS counted FROM decisions WHERE pays
    {% endcall %}
)
ARRAY JOIN items AS item, counted AS before, item_costs AS after
WHERE ifNull(before, -1) != ifNull(after, -1)
GROUP BY model
HAVING calls > 0
ORDER BY abs(after_usd - before_usd) DESC, model
