{% from 'books/statements/sql/frozen.sql' import columns with context %}
-- For the rows of a statement and of the count that have no equal on the other side, prices aside.
CREATE TABLE {{ changed }} ENGINE = MergeTree ORDER BY ()
SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1, default_compression_codec = 'LZ4' EMPTY AS
SELECT false AS is_now, '' AS id, true AS selected, true AS is_late, lost_calls, lost_grades, {{ columns }} FROM statement_rows
