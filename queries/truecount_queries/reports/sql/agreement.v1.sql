{% from 'macros/filters.sql' import at_level, filtered, verdict_filters with context %}
-- Who calls a decision correct, among those that have a verdict from both `a` and `b`.
WITH
    NOT has(failed_by, {a:String}) AS by_a,
    NOT has(failed_by, {b:String}) AS by_b
SELECT
    sumIf(n, by_a AND by_b) AS `both`,
    sumIf(n, by_a AND NOT by_b) AS only_a,
    sumIf(n, by_b AND NOT by_a) AS only_b,
    sumIf(n, NOT by_a AND NOT by_b) AS neither
FROM {{ filtered(['decision'], totals=true) }}
WHERE has(graded_by, {a:String}) AND has(graded_by, {b:String})
    AND ({{ at_level('{a:String}') }}
        OR {{ at_level('{b:String}') }})
    AND {{ verdict_filters('{a:String}') }}
