{% from 'macros/records.sql' import attributes, clamped, happened, known, log_name, may_count, tidy, unexplained %}
{% from 'macros/content.sql' import plain_name %}
-- Raw rows, in the fields of `Extracted`: those of some batches, or all that is left of some units.
{% set own = uses('own_attributes') %}
{% set resource = 'toJSONString(%s)' % tidy(known('resources_string', own)) %}
{% set received = 'toInt64(received) * 1000000000' %}
{% if signal == 'spans' %}
WITH
    {{ clamped('toUnixTimestamp64Nano(timestamp)') }} AS start,
    arrayFirst(link -> link.refType = 'FOLLOWS_FROM' AND link.traceId != '' AND link.spanId != '',
        JSONExtract(if(position(links, 'FOLLOWS_FROM') > 0, links, '[]'),
            'Array(Tuple(traceId String, spanId String, refType String))')) AS first_link,
    arrayMap(text -> JSONExtract(text, 'Tuple(timeUnixNano UInt64, attributeMap Map(String, String))'), events) AS its_events,
    {{ unexplained('arrayPushFront(arrayMap(event -> %s, its_events), %s)' % (tidy(known('event.attributeMap', own)), attributes(plain_name('name'), own))) }}
        AS stated
SELECT
    trace_id, span_id, '', start,
    -- SigNoz's duration wraps around when a span ends before it starts.
    {{ clamped('toUInt64(start) + if(duration_nano > 0x7FFFFFFFFFFFFFFF, 0, duration_nano)') }},
    stated[1], {{ resource }}, {{ received }}, {{ plain_name('scope_name') }}, parent_span_id, [first_link.traceId, first_link.spanId], toBool(status_code = 2),
    arrayMap((event, its) -> (if(event.timeUnixNano = 0, start, {{ clamped('event.timeUnixNano') }}), its),
        its_events, arrayPopFront(stated))
{% else %}
WITH {{ unexplained('[%s]' % attributes(own=own)) }}[1] AS stated
SELECT
    trace_id, if(trace_id = '', '', span_id), {{ log_name('stated', own=own) }} AS its_name,
    {{ happened }} AS start, {{ clamped('observed_timestamp') }}, stated, {{ resource }}, {{ received }}, {{ plain_name('scope_name') }}
{% endif %}
FROM raw_{{ signal }}
{% if uses('units', 'unlisted') %}
WHERE trace_id IN {traces:Array(String)}
    {% if uses('unlisted') %}
    AND (writer, seq) NOT IN (SELECT writer, seq FROM inbox)
    {% else %}
    AND (writer, seq) IN (SELECT writer, seq FROM inbox WHERE seq <= {last:Array(UInt64)}[indexOf({writers:Array(String)}, writer)])
    {% endif %}
    {{ "AND (trace_id != '' OR its_name IN {units:Array(String)})" if signal == 'logs' }}
{% else %}
WHERE (writer, seq) IN {batches:Array(Tuple(String, UInt64))}
{% endif %}
    {{ 'AND ' ~ may_count() if signal == 'logs' }}
{% if uses('part') %}
    AND cityHash64(trace_id, span_id, timestamp, attributes_string) % {parts:UInt64} = {part:UInt64}
{% endif %}
SETTINGS max_threads = 1, max_block_size = 4096, max_result_bytes = {max_bytes:UInt64}, output_format_parallel_formatting = 0
