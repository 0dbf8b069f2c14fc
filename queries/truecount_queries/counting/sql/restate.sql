{% from 'macros/drafts.sql' import stored %}
{% from 'counting/sql/last_stage.sql' import columns, last_stage %}
-- Takes a stretch of the count through the last stage again, under new prices, thresholds or sources.
INSERT INTO {{ next }} ({{ columns }})
{% call last_stage() %}
SELECT {{ stored | join(', ') }}
FROM decisions
WHERE kind != 'commit' AND time >= fromUnixTimestamp64Nano({from:Int64}) AND time < fromUnixTimestamp64Nano({to:Int64})
{% endcall %}
SETTINGS max_block_size = 4096, min_insert_block_size_rows = 70000, min_insert_block_size_bytes = 70000000,
    max_insert_threads = 2, max_threads = 2, optimize_on_insert = 0
