{% from 'macros/records.sql' import dug_out, is_read, known %}
{% from 'macros/expiry.sql' import due, events_with %}
-- A response id or a model may be known only from inside a reply, so it is dug out first.
ALTER TABLE raw_{{ signal }} UPDATE
    content = mapFilter((_, value) -> value != '', mapConcat({{ known('content') }}, {{ dug_out("content['{0}']") }})),
{% if signal == 'spans' %}
    events = {{ events_with(is_read() ~ " OR NOT match(name, $re$" ~ dialects.CONTENT ~ "$re$)") }},
    content_events = [],
    status_message = '',
{% else %}
    content_body = '',
{% endif %}
    expired = 'content'
{{ due() }}
