{% from 'macros/facts.sql' import dimensions, measures %}
{% set columns = dimensions ~ ', ' ~ measures | join(', ') %}
-- The whole round goes in as one block, hence as one part, which readers see entirely or not at all.
INSERT INTO {{ settled }} (kind, grain, time, key, sub, body, version, gone, about, marks, {{ columns }})
SELECT
    if(locates, 'location', kind), if(locates, '', grain), if(locates, toDateTime64(0, 9, 'UTC'), time), key,
    if(locates, toString(toUnixTimestamp64Nano(time)), sub), multiIf(gone, '', locates, '{}', body),
    -- Where a row is both taken back and written, the written one wins.
    {round:UInt64} * 2 - gone, gone,
    if(locates, map(), about), if(locates, [], marks),
    {% for name in columns.split(', ') %}if(locates, defaultValueOfArgumentType({{ name }}), {{ name }}){{ ', ' if not loop.last }}{% endfor %}

FROM {{ work }}
-- Facts are ordered by time, so each gets a `location` row by which its key finds it.
ARRAY JOIN if(grain = 'row', [false, true], [false]) AS locates
WHERE kind NOT IN ('wanted', 'stale', 'stale_episode', 'relative')
    -- The progress row went in first. If a server restart emptied the table since, the round is not whole.
    AND NOT throwIf((SELECT count() FROM {{ work }} WHERE kind = 'progress') != 1, 'The round was interrupted')
SETTINGS min_insert_block_size_rows = 1000000000000, min_insert_block_size_bytes = 1000000000000000,
    max_insert_block_size = 1000000000000, max_insert_threads = 1
