{% set committed = "arrayExists(rounds -> round BETWEEN rounds.1 AND rounds.2, {rounds:Array(Tuple(UInt64, UInt64))})" %}
{% set ours = 'generation = {generation:UInt64} AND round <= {last:UInt64}' %}
{% macro replaced(by) -%}
    (unit, round) IN (
        SELECT unit, round
        FROM {{ database }}.records
        JOIN (
            SELECT unit, max(round) AS replaced FROM {{ database }}.records WHERE {{ ours }} AND {{ by }} AND {{ committed }} GROUP BY unit
        ) AS replacements USING unit
        WHERE {{ ours }} AND round < replaced
    )
{%- endmacro %}
-- The records of rounds that never committed, and of units that have lost all of theirs.
ALTER TABLE records DELETE WHERE {{ ours }} AND (NOT {{ committed }} OR {{ replaced("weight < 0 AND body = ''") }})
SETTINGS mutations_sync = 1;

-- Other replaced records keep their names, by which the rest of their unit is still found.
ALTER TABLE records UPDATE body = '' WHERE {{ ours }} AND body != '' AND {{ replaced('weight < 0') }}
SETTINGS mutations_sync = 1;
