{% from 'books/statements/sql/frozen.sql' import frozen, kept with context %}
-- The states that only one side has: the statement, or the count.
CREATE TABLE {{ differing }} ENGINE = Memory AS
SELECT state
FROM (SELECT state, -1 AS side FROM {{ kept }} UNION ALL SELECT state, 1 FROM {{ frozen(count) }} WHERE selected)
GROUP BY state
HAVING sum(side) != 0
SETTINGS optimize_move_to_prewhere = 0, max_bytes_before_external_group_by = 700000000
