{% from 'macros/content.sql' import as_text, is_readable, plain_links, plain_name, plain_state, with_inherited %}
{% from 'macros/expiry.sql' import cause_among, due, events_with, explanation, is_common, is_needed, is_read_beside, needed %}
{% from 'macros/own_attributes.sql' import own_values_inside %}
{% from 'macros/records.sql' import may_count, unread %}
{# A log record that counts is named by all that may be read in it, and its name must not change. #}
{% set common = is_read_beside() if signal == 'spans' else '(%s AND %s)' % (is_common, may_count()) %}
{% set kinds = ['string', 'number', 'bool'] %}
{% macro unexplained(map) -%} mapFilter((name, _) -> name != '{{ explanation }}', {{ map }}) {%- endmacro %}
{% macro thinned(map, kind='string') -%}
    mapFilter((name, value) -> {{ is_needed(common) }} OR {{ is_readable(kind) }}, {{ unexplained(map) }})
{%- endmacro %}
{% set all_needed -%}
    mapConcat({% for kind in kinds %}{{ as_text(needed('attributes_' ~ kind)) }}, {% endfor %}{{ as_text(needed('content')) }})
{%- endset %}
-- It can be repeated, and leaves what the rules read as it was.
ALTER TABLE raw_{{ signal }} UPDATE
    content = mapConcat(
        {{ as_text(needed(unexplained('content'), common)) }},
        {{ cause_among(all_needed) }},
        {{ own_values_inside('attributes_string', 'content') }},
        -- A response id or a model may be known only from inside a reply, so it is dug out before the reply goes.
        mapFilter((_, value) -> value != '', map(
            '{{ attribute_names('unread') | first }}', {{ unread(signal == 'spans') }},
        {% for name, within in dialects.DUG_OUT.items() %}
            {% set text = "(attributes_string['{0}'] || content['{0}'])".format(within.attribute) %}
            '{{ name }}', if(has({attributes:Array(String)}, '{{ within.attribute }}'), '', {{ within.sql.replace('{}', text) }}){{ ',' if not loop.last }}
        {% endfor %}
        ))),
{% for kind in kinds %}
    attributes_{{ kind }} = {{ thinned('attributes_' ~ kind, kind) }},
{% endfor %}
    resources_string = mapConcat({{ as_text(thinned('resources_string')) }}, {{ own_values_inside('resources_string') }}),
    scope_name = {{ plain_name('scope_name') }},
{% if signal == 'spans' %}
    {% set of_event = with_inherited(unexplained(all_needed), 'attributes') %}
    events = {{ events_with('mapConcat(%s, %s, %s)' % (thinned('attributes'), own_values_inside('attributes'), cause_among(of_event))) }},
    name = {{ plain_name('name') }},
    trace_state = {{ plain_state('trace_state') }},
    links = {{ plain_links('links') }},
    content_events = [],
    status_message = '',
{% else %}
    content_body = '',
{% endif %}
    expired = if(expired = 'raw', 'raw', 'content')
WHERE {{ "expired != 'nothing'" if rows == 'expired' else due() }}
SETTINGS mutations_sync = 1
