{% from 'macros/filters.sql' import at_level, cells, source_bit, verdict_filters with context %}
{% import 'macros/warnings.sql' as warnings %}
-- Who calls a decision correct, among those that have a verdict from both `a` and `b`.
WITH
    {{ source_bit('a') }},
    {{ source_bit('b') }},
    kind = 'decision' AND in_layer AND bitTestAll(graded_by, a_bit, b_bit)
        AND ({{ at_level('a_bit') }} OR {{ at_level('b_bit') }}){{ verdict_filters('a') }} AS compared,
    NOT bitTest(failed_by, a_bit) AS by_a,
    NOT bitTest(failed_by, b_bit) AS by_b
SELECT
    sumIf(n, compared AND by_a AND by_b) AS `both`,
    sumIf(n, compared AND by_a AND NOT by_b) AS only_a,
    sumIf(n, compared AND by_b AND NOT by_a) AS only_b,
    sumIf(n, compared AND NOT by_a AND NOT by_b) AS neither,
    {{ warnings.for_warnings() }}
FROM {{ cells(warnings.kinds, warnings.measures, any_layer=true) }}
