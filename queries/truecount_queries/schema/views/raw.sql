{% from 'macros/causes.sql' import redacted %}
{% from 'macros/content.sql' import as_text, attributes_of, content_attributes, content_of, flagged, plain_links,
    plain_name, plain_state, readable, readable_flags %}
-- The raw rows that were acknowledged and have not expired, repeats included. Their content has views
-- of its own, which only an administrator may query. Content is told apart here as well as on arrival,
-- so that a row which was stored under an earlier definition shows no more than a new one.
{% macro rows(signal, condition) -%}
    (SELECT *, {{ readable_flags() }} AS readable FROM raw_{{ signal }}
        WHERE {{ condition }} AND (writer, seq) IN (SELECT writer, seq FROM inbox)) AS stored
{%- endmacro %}
{% set reason = "'%s'" % attribute_names('reason') | first %}

{% macro with_reason_redacted(map) -%}
    mapApply((name, value) -> (name, if(name = {{ reason }}, {{ redacted("if(name = %s, value, '')" % reason) }}, value)),
        {{ map }})
{%- endmacro %}

{% macro attributes() -%}
    {{ with_reason_redacted(flagged('stored', 'string')) }} AS attributes_string,
    {{ flagged('stored', 'number') }} AS attributes_number,
    {{ flagged('stored', 'bool') }} AS attributes_bool,
    {{ readable('stored.resources_string') }} AS resources_string,
    {{ plain_name('stored.scope_name') }} AS scope_name
{%- endmacro %}

{# With it come the row's other parts that a reader does not see whole, each as (name, as stored, as shown). #}
{% macro all_content() -%}
    mapConcat(
        {{ as_text('stored.content') }},
        {{ content_attributes('stored') }},
        mapApply((name, value) -> ('resource.' || name, value), {{ content_of('stored.resources_string') }}),
        mapFilter((_, value) -> value != '', map(
        {% for name, whole, shown in varargs + (('scope.name', 'scope_name', plain_name('scope_name')),) %}
            '{{ name }}', if({{ whole }} = {{ shown }}, '', CAST({{ whole }}, 'String')){{ ',' if not loop.last }}
        {% endfor %}
        ))
    ) AS content
{%- endmacro %}

CREATE OR REPLACE VIEW raw_spans_v1 AS
SELECT
    timestamp, duration_nano, trace_id, span_id, parent_span_id, {{ plain_name('stored.name') }} AS name,
    kind, status_code, {{ plain_state('stored.trace_state') }} AS trace_state,
    {{ attributes() }},
    {{ plain_links('stored.links') }} AS links, received,
    arrayMap(event -> {{ with_reason_redacted(readable(attributes_of('event'))) }}, events) AS grade_events
FROM {{ rows('spans', "expired != 'raw'") }};

CREATE OR REPLACE VIEW raw_logs_v1 AS
SELECT timestamp, observed_timestamp, trace_id, span_id, {{ attributes() }}, received
FROM {{ rows('logs', "expired != 'raw'") }};

CREATE OR REPLACE VIEW span_content_v1 AS
SELECT
    timestamp, trace_id, span_id,
    {{ all_content(('span.name', 'stored.name', plain_name('stored.name')),
        ('span.trace_state', 'trace_state', plain_state('trace_state'))) }},
    status_message, arrayConcat(events, content_events) AS all_events
FROM {{ rows('spans', "expired = 'nothing'") }};

CREATE OR REPLACE VIEW log_content_v1 AS
SELECT timestamp, observed_timestamp, trace_id, span_id, {{ all_content() }}, content_body AS body
FROM {{ rows('logs', "expired = 'nothing'") }};
