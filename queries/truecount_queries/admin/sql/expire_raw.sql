{% from 'macros/records.sql' import dug_out, is_read, known %}
{% from 'macros/expiry.sql' import due, events_with %}
ALTER TABLE raw_{{ signal }} UPDATE
    attributes_string = mapConcat({{ known('attributes_string') }},
        mapFilter((_, value) -> value != '', {{ dug_out("attributes_string['{0}']") }})),
    attributes_number = {{ known('attributes_number') }},
    attributes_bool = {{ known('attributes_bool') }},
    resources_string = {{ known('resources_string') }},
    scope_name = '',
{% if signal == 'spans' %}
    events = {{ events_with(is_read()) }},
    name = '',
    trace_state = '',
{% endif %}
    expired = 'raw'
{{ due() }}
