{% from 'macros/erasure.sql' import is_erased, listed, touched %}
ALTER TABLE raw_{{ signal }}
{% if signal == 'spans' %}
-- A grade event's id is its place among the span's, so it leaves a blank there.
(UPDATE events = arrayMap((event, place) -> if(trace_id || span_id || '.' || toString(place - 1) IN {{ listed }},
    '{}', event), events, arrayEnumerate(events))
-- One of OpenInference's grades is some attributes, and its id ends with the first words of their names.
{% for map in ['attributes_string', 'attributes_number', 'attributes_bool', 'content'] %}
    , {{ map }} = mapFilter((name, _) -> trace_id || span_id || '.' || extract(toString(name), '^(.*?ations[.][0-9]+)[.]') NOT IN {{ listed }}, {{ map }})
{% endfor %}
WHERE {{ touched }}),
{% endif %}
(DELETE WHERE {{ is_erased(signal) }})
SETTINGS mutations_sync = 1
