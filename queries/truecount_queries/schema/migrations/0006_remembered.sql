-- What a store keeps from one start to the next, such as its retention. Each value is JSON, and the latest stands.
CREATE TABLE IF NOT EXISTS remembered (
    name String,
    value String,
    at DateTime64(9, 'UTC') DEFAULT now64(9)
)
ENGINE = ReplacingMergeTree(at)
ORDER BY name
SETTINGS {{ durable }};

-- The backups that were made or restored here, since a server's cannot be listed.
CREATE TABLE IF NOT EXISTS known_backups (
    name String
)
ENGINE = ReplacingMergeTree
ORDER BY name
SETTINGS {{ durable }};

-- Until now a store noted no retention. If it has content that the default of 30 days would expire, its owner may
-- have meant to keep it. The exception is a store that was expiring content by that age, and has only been stopped.
INSERT INTO remembered
SELECT 'keep_content', '"forever"', toDateTime64(0, 9)
FROM (
    SELECT minOrNullIf(received, expired = 'nothing') AS oldest, max(received) AS latest,
        countIf(expired != 'nothing') > 0 AS was_expiring
    FROM (SELECT received, expired FROM raw_spans UNION ALL SELECT received, expired FROM raw_logs)
)
WHERE oldest < now() - INTERVAL 30 DAY AND NOT (was_expiring AND oldest >= latest - INTERVAL 31 DAY);

-- Nor did it note its [attributes]. The names that they mapped are in its records, though not their uses.
INSERT INTO remembered
SELECT 'formerly_mapped', toJSONString(arraySort(groupUniqArray(name))), toDateTime64(0, 9)
FROM (
    SELECT JSONExtract(body, 'Tuple(attributes Map(String, String), resource Map(String, String),
        events Array(Tuple(Int64, Map(String, String))))') AS record
    FROM settled
    WHERE grain = '' AND kind = 'record'
)
ARRAY JOIN arrayConcat(mapKeys(record.1), mapKeys(record.2), arrayFlatten(arrayMap(event -> mapKeys(event.2), record.3))) AS name
WHERE name NOT IN ('{{ content.READ | join("', '") }}') AND NOT startsWith(name, 'truecount.label.')
HAVING count() > 0;

{# The grants that the first release asked for do not allow this, and a store works without it. #}
{% if may_alter %}
{% set shared = ['seq', 'timestamp', 'trace_id', 'span_id', 'attributes_string', 'attributes_number', 'attributes_bool',
    'resources_string', 'scope_name', 'content', 'digest', 'received'] %}
{% for table, own in [
    ('raw_spans', ['duration_nano', 'parent_span_id', 'name', 'kind', 'status_code', 'status_message', 'trace_state',
        'events', 'links', 'content_events']),
    ('raw_logs', ['observed_timestamp', 'content_body']),
] %}
ALTER TABLE {{ table }}
{% for column in shared + own %}
    MODIFY COLUMN {{ column }} CODEC(ZSTD(1)){{ ';' if loop.last else ',' }}
{% endfor %}
{% endfor %}
{% endif %}
