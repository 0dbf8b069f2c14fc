{% from 'macros/facts.sql' import kinds %}
-- The whole round goes in as one block, hence as one part, which readers see entirely or not at all.
INSERT INTO {{ settled }}
-- Where a row is both taken back and written, the written one wins.
SELECT * REPLACE ({round:UInt64} * 2 - gone AS version)
FROM {{ work }}
WHERE kind NOT IN ('begun', 'stale') AND NOT (kind IN {{ kinds }} AND grain = '')
    -- This row went in first. If a server restart emptied the table since, the round is not whole.
    AND NOT throwIf((SELECT count() FROM {{ work }} WHERE kind = 'begun') != 1, 'The round was interrupted')
SETTINGS min_insert_block_size_rows = 1000000000000, min_insert_block_size_bytes = 1000000000000000,
    max_insert_block_size = 1000000000000, max_insert_threads = 1,
    -- Readers and merges replace rows anyway, and doing it here too takes a third of the commit's time.
    optimize_on_insert = 0
