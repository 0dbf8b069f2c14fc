{% from 'books/statements/sql/frozen.sql' import columns with context %}
-- For the rows of a statement and of the count that have no equal on the other side, prices aside.
CREATE TABLE {{ changed }} ENGINE = MergeTree ORDER BY ()
SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1, default_compression_codec = 'LZ4' EMPTY AS
SELECT
    -- Only the count's rows have these.
    false AS is_now, '' AS id, true AS selected, false AS is_traced_late, false AS is_graded_late, cost_usd AS outcomes_usd,
    lost_calls, lost_grades, {{ columns }}
FROM statement_rows
