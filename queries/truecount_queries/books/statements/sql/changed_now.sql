{% from 'books/statements/sql/frozen.sql' import columns, frozen with context %}
{% from 'macros/headline.sql' import outcomes_usd with context %}
{% from 'macros/records.sql' import is_grade %}
{% set is_late = 'seq > transform(toString(writer), {writers:Array(String)}, {batches:Array(UInt64)}, 0)' %}
{% set near_the_period = 'BETWEEN {earliest_ns:Int64} AND {latest_ns:Int64}' %}
{% set log_time = 'if(timestamp = 0, observed_timestamp, timestamp)' %}
INSERT INTO {{ changed }} (is_now, id, selected, is_traced_late, is_graded_late, outcomes_usd, {{ columns }})
SELECT
    true, {{ 'id' if uses('listing') else "''" }}, selected,
    {% if uses('may_enter') %}
    -- A row can be new to the statement though its trace is not, if a grade or the configuration now describes it.
    -- A grade's span makes a trace late only if it is the call's span too.
    trace_id = '' OR arrayExists(place -> place IN (
        SELECT trace_id || if({{ is_grade() }}, span_id, '') FROM raw_spans
        WHERE {{ is_late }} AND toUnixTimestamp64Nano(timestamp) {{ near_the_period }}
        UNION ALL
        SELECT trace_id FROM raw_logs WHERE {{ is_late }} AND {{ log_time }} {{ near_the_period }} AND NOT {{ is_grade() }}
    ), [trace_id, trace_id || span_id]),
    {% else %}
    true,
    {% endif %}
    {% if uses('reread') %}
    arrayExists(graded -> graded IN (SELECT toInt64({{ log_time }}) FROM raw_logs WHERE {{ is_late }} AND {{ is_grade() }}), grade_times),
    {% else %}
    true,
    {% endif %}
    if(counted, outcomes_usd, 0), {{ columns }}
FROM {{ frozen(count, ['id', 'item_trace_ids[1] AS trace_id', 'item_span_ids[1] AS span_id', 'grade_times', outcomes_usd ~ ' AS outcomes_usd']) }}
WHERE if(selected,
    state IN {{ differing }},
    -- A row that has left the selection tells why it left.
    arrayExists(its_call -> its_call IN (SELECT arrayJoin(calls) FROM {{ changed }} WHERE NOT is_now), calls))
