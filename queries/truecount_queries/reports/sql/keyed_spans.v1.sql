{% set states_key %}
    {% for name in attribute_names('key') %}
    {{ 'OR ' if not loop.first }}has([attributes_string['{{ name }}'], resources_string['{{ name }}'],
        if(mapContains(attributes_number, '{{ name }}'), toString(attributes_number['{{ name }}']), '')], {key:String})
    {% endfor %}
{% endset %}
-- The spans of the traces that stated a key in the last `days`. No index has keys, so it reads all spans of those days.
SELECT trace_id, span_id, any(parent_span_id) AS parent_span_id, max({{ states_key | trim }}) AS states_key
FROM raw_spans
WHERE trace_id IN (
    SELECT DISTINCT trace_id FROM raw_spans
    WHERE received > now() - toIntervalDay({days:UInt32}) AND ({{ states_key | trim }})
    LIMIT 100
)
GROUP BY trace_id, span_id
LIMIT {limit:UInt64}
