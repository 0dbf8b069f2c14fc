{% from 'macros/drafts.sql' import after_description %}
{% from 'counting/sql/last_stage.sql' import columns, last_stage %}
-- The whole round goes in as one block, hence as one part, which readers see entirely or not at all.
INSERT INTO {{ decisions }} ({{ columns }})
{% call last_stage() %}
SELECT
    sign, version, fromUnixTimestamp64Nano(time_ns, 'UTC') AS time, id, kind,
    {% for dimension in dimensions %}
    {% set stated = "about['%s']" % dimension.name %}
    {{ "if(%s = '', '%s', %s)" % (stated, dimension.default, stated) if dimension.default else stated }} AS {{ dimension.column }},
    {% endfor %}
    mapSort(mapApply((name, value) -> (substring(name, 7), value), mapFilter((name, _) -> startsWith(name, 'label.'), about))) AS labels,
    {{ after_description | join(', ') }}
FROM {{ scratch }}
-- A server's restart empties that table.
WHERE NOT throwIf((SELECT count() FROM {{ scratch }}) != {rows:UInt64}, 'The round was interrupted')
{% endcall %}
SETTINGS min_insert_block_size_rows = 1000000000000, min_insert_block_size_bytes = 1000000000000000,
    max_insert_block_size = 1000000000000, max_insert_threads = 1, max_threads = 1, optimize_on_insert = 0
