{% set committed = "arrayExists(rounds -> round BETWEEN rounds.1 AND rounds.2, {rounds:Array(Tuple(UInt64, UInt64))})" %}
{% set ours = 'generation = {generation:UInt64} AND round <= {last:UInt64}' %}
-- The records that later ones have replaced, and those of rounds that never committed.
ALTER TABLE records DELETE WHERE {{ ours }} AND (NOT {{ committed }} OR (unit, round) IN (
    SELECT unit, round
    FROM {{ database }}.records
    JOIN (
        SELECT unit, max(round) AS replaced FROM {{ database }}.records WHERE {{ ours }} AND weight < 0 AND {{ committed }} GROUP BY unit
    ) AS replacements USING unit
    WHERE {{ ours }} AND round < replaced
))
SETTINGS mutations_sync = 1
