{% from 'macros/expiry.sql' import due, events_with, needed %}
{% from 'macros/records.sql' import is_named_after_tool %}
-- These rows have lost their content already.
ALTER TABLE raw_{{ signal }} UPDATE
{% for map in ['attributes_string', 'attributes_number', 'attributes_bool', 'resources_string'] %}
    {{ map }} = {{ needed(map) }},
{% endfor %}
{% if signal == 'spans' %}
    events = {{ events_with(needed('attributes')) }},
    name = if({{ is_named_after_tool() }}, name, ''),
    trace_state = '',
{% endif %}
    expired = 'raw'
WHERE {{ due() }}
SETTINGS mutations_sync = 1
