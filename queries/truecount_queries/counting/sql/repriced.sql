{% from 'counting/sql/last_stage.sql' import priced %}
-- Gives a row if these rates would change any call's cost.
SELECT 1
FROM (
    {% call priced() %}
    SELECT items, item_costs AS costs, item_origins AS origins, item_priced_as AS priced_as FROM decisions
    {% endcall %}
)
WHERE (costs, origins, priced_as) != (item_costs, item_origins, item_priced_as)
LIMIT 1
