{% from 'macros/cases.sql' import spilling %}
{% from 'macros/verdicts.sql' import is_from %}
{% from 'macros/filters.sql' import filtered, verdict_filters with context %}
-- How many cases had so many trials, and so many passes among them. It reads every decision and call of the period.
SELECT
    scored_trials AS trials, passes, count() AS cases, groupArraySorted(100)(case_id) AS examples,
    sum(its_errors) AS errors, sum(its_ungraded) AS ungraded, sum(its_crashes) AS crashes, sum(its_mixed) AS mixed
FROM (
    SELECT
        case_id, countIf(result IN ('passed', 'failed', 'crashed')) AS scored_trials, countIf(result = 'passed') AS passes,
        countIf(result = 'error') AS its_errors, countIf(result = 'ungraded') AS its_ungraded,
        countIf(result = 'crashed') AS its_crashes, countIf(several_models) AS its_mixed
    FROM (
        WITH
            fact = 'decision' AND NOT has(step_for, {source:String}) AS is_outermost,
            is_outermost AND has(graded_by, {source:String}) AS has_verdict,
            -- An evaluation that was tried again, and scored, is no error.
            arrayExists(m -> m.place = 'own' AND m.outcome = 'error' AND {{ is_from('m', '{source:String}') }}
                AND NOT arrayExists(s -> s.source = m.source AND s.evaluation = m.evaluation, scored_marks),
                chosen) AS has_error,
            arrayFilter(s -> s.outcome IN ('correct', 'incorrect'), chosen) AS scored_marks
        SELECT
            about['case'] AS case_id,
            max(fact = 'spend' AND JSONExtractBool(detail, 'crashed')) AS crashed,
            -- A run that ended on a call which its provider failed is the infrastructure's fault.
            argMaxIf(failed_calls, time, fact = 'spend') > 0 AS cut_off,
            multiIf(
                max(has_verdict AND has(failed_by, {source:String})), 'failed',
                crashed, if(cut_off, 'error', 'crashed'),
                max(is_outermost AND has_error), 'error',
                max(has_verdict), 'passed',
                if(cut_off, 'error', 'ungraded')) AS result,
            minIf(model, has_verdict) != maxIf(model, has_verdict) AS several_models
        FROM {{ filtered(['decision', 'spend'], marks=true) }}
        WHERE case_id != '' AND {{ verdict_filters('{source:String}') }}
        GROUP BY case_id, about['run'], about['trial']
    )
    GROUP BY case_id
)
GROUP BY trials, passes
{{ spilling() }}
