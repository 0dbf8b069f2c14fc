{% from 'books/statements/sql/frozen.sql' import columns, frozen with context %}
INSERT INTO statement_rows (statement, {{ columns }})
SELECT {statement:String}, {{ columns }}
FROM {{ frozen(count) }}
WHERE selected
-- Large blocks are written as they are read, which is quicker than joining small ones.
SETTINGS max_insert_threads = 2, max_block_size = 500000, preferred_block_size_bytes = 200000000, min_insert_block_size_rows = 0,
    min_insert_block_size_bytes = 0, optimize_move_to_prewhere = 0, materialize_statistics_on_insert = 0
