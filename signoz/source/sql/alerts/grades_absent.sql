{% from 'macros/verdicts.sql' import is_scored, parsed %}
{# By the grade's own time: a late outcome counts on its decision's day, which may be long past.
   So this reads all history, and grades_v1 would parse every row of it. #}
SELECT
    $start_datetime AS ts,
    toFloat64(sum(size * arrayCount((m, is_recent) -> is_recent AND m.source = '{{ source }}' AND {{ is_scored('m') }},
        arraySlice({{ parsed('readings') }}, 1, length(recent)), recent))) AS value
FROM (
    WITH
        {{ period() | indent(4) }}
    SELECT readings, arrayMap(ns -> ns >= since_ms * 1000000 AND ns < until_ms * 1000000, grade_times) AS recent, sum(n) AS size
    FROM truecount.counted_v1
    WHERE has(recent, 1)
    GROUP BY readings, recent
)
HAVING value > 0
