{% from 'books/statements/sql/frozen.sql' import columns, frozen with context %}
{% from 'macros/records.sql' import is_grade %}
{% set times = {'raw_spans': 'toUnixTimestamp64Nano(timestamp)', 'raw_logs': 'if(timestamp = 0, observed_timestamp, timestamp)'} %}
INSERT INTO {{ changed }}
SELECT
    true, {{ 'id' if uses('listing') else "''" }}, selected,
    {% if uses('may_enter') %}
    -- A row can be new to the statement though its trace is not, if a grade or the configuration now describes it.
    trace_id = '' OR trace_id IN (
        {% for table, time in times.items() %}
        SELECT trace_id FROM {{ table }}
        WHERE seq > transform(toString(writer), {writers:Array(String)}, {batches:Array(UInt64)}, 0)
            AND {{ time }} BETWEEN {earliest_ns:Int64} AND {latest_ns:Int64} AND NOT {{ is_grade() }}
        {{ 'UNION ALL' if not loop.last }}
        {% endfor %}
    ),
    {% else %}
    true,
    {% endif %}
    false, false, {{ columns }}
FROM {{ frozen(count) }}
WHERE if(selected,
    state IN {{ differing }},
    -- A row that has left the selection tells why it left.
    arrayExists(its_call -> its_call IN (SELECT arrayJoin(calls) FROM {{ changed }} WHERE NOT is_now), calls))
