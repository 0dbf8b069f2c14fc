{% from 'macros/filters.sql' import by_reason, conditions, regraded with context %}
{% from 'macros/headline.sql' import counted, outcomes_usd with context %}
{% from 'macros/verdicts.sql' import is_from, is_scored, parsed %}
-- In a sample of about 20,000 decisions, the seconds within which 99% had their last grade, how many a later grade turned, and what a wrong outcome adds in cost.
WITH
    {{ counted() }},
    arraySlice({{ parsed('readings') }}, 1, length(grade_times)) AS own,
    arrayMap(m -> {{ is_from('m', '{source:String}') }} AND {{ is_scored('m') }}, own) AS bears,
    arrayFilter((_, it_bears) -> it_bears, grade_times, bears) AS times,
    arrayFirst((_, it_bears) -> it_bears, own, bears).outcome = 'correct' AS was_correct,
    times[-1] - times[1] > 60000000000 AS was_regraded,
    toUnixTimestamp64Nano(time) AS time_ns
SELECT
    count() AS decisions,
    quantileExactHigh(0.99)(intDiv(greatest(times[-1], time_ns) - time_ns, 1000000000)) AS seconds,
    countIf(was_regraded AND was_correct AND NOT is_correct) AS turned_wrong,
    countIf(was_regraded AND is_correct AND NOT was_correct) AS turned_right,
    toFloat64(sumIf(added_usd, NOT is_correct)) / greatest(countIf(NOT is_correct), 1) AS usd_per_wrong
FROM {% call(_) regraded(false) %}

    SELECT
        version, time, kind, graded_by, failed_by, step_for, has_steps_for, notes, readings, grade_times{{ ', reasons' if by_reason }},
        {{ outcomes_usd }} AS added_usd
    FROM counted_v1
    WHERE kind = 'decision' AND version % (
        SELECT greatest(intDiv(sum(n), 20000), 1) FROM counted_v1 WHERE kind = 'decision' AND graded_by != 0
{{ conditions() }}
    ) = 0
{{ conditions() }}
    GROUP BY ALL
    HAVING sum(sign) > 0
{% endcall %}

WHERE counted
