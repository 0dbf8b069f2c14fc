{% from 'macros/erasure.sql' import is_erased, listed, touched %}
ALTER TABLE raw_{{ signal }}
{% if signal == 'spans' %}
-- A grade event's id is its place among the span's, so it leaves a blank there.
(UPDATE events = arrayMap((event, place) -> if(trace_id || span_id || '.' || toString(place - 1) IN {{ listed }},
    '{}', event), events, arrayEnumerate(events))
WHERE notEmpty(events) AND {{ touched }}),
{% endif %}
(DELETE WHERE {{ is_erased(signal) }})
SETTINGS mutations_sync = 1
