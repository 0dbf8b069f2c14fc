{% from 'macros/content.sql' import attributes_of %}
{% from 'macros/own_attributes.sql' import own_values %}
-- Which of some `[attributes]` these batches have. It stops once all are found. A resource's key is not read.
SELECT DISTINCT arrayJoin(arrayFilter(name -> name IN {names:Array(String)}, CAST(arrayConcat(
    mapKeys({{ own_values('attributes_string', 'content') }}), mapKeys(attributes_number), mapKeys(attributes_bool),
{% if signal == 'spans' %}
    arrayFlatten(arrayMap(event -> mapKeys({{ own_values(attributes_of('event')) }}), events)),
{% endif %}
    arrayFilter(name -> name NOT IN {keys:Array(String)}, mapKeys({{ own_values('resources_string') }}))
), 'Array(String)'))) AS found
FROM raw_{{ signal }}
WHERE (writer, seq) IN {batches:Array(Tuple(String, UInt64))}
LIMIT length({names:Array(String)})
SETTINGS max_block_size = 2048
