{# Each case, with its trials counted by how they ended. #}
{% from 'macros/verdicts.sql' import is_from %}
{% from 'macros/filters.sql' import cells, source_bit, verdict_filters with context %}
{% set keys = ['case_id', 'run', 'trial', 'model', 'time', 'pays'] %}

{% macro by_case() -%}
(
    SELECT
        case_id, countIf(result IN ('passed', 'failed', 'crashed')) AS scored_trials, countIf(result = 'passed') AS passes,
        countIf(result = 'error') AS its_errors, countIf(result = 'ungraded') AS its_ungraded,
        countIf(result = 'crashed') AS its_crashes, countIf(several_models) AS its_mixed,
        countIf(unnumbered) AS its_unnumbered
    FROM (
        WITH
            {{ source_bit('source') }},
            kind = 'decision' AND NOT bitTest(step_for, source_bit) AS is_outermost,
            is_outermost AND bitTest(graded_by, source_bit) AS has_verdict,
            arrayMap(m -> m.source || m.evaluation, standing) AS scored,
            arrayMap(m -> m.source || m.evaluation,
                arrayFilter(m -> m.outcome = 'error' AND {{ is_from('m', '{source:String}') }}, chosen)) AS broken,
            -- An evaluation that was tried again, and scored, is no error.
            arrayUniq(arrayConcat(scored, broken)) > arrayUniq(scored) AS has_error
        SELECT
            case_id,
            -- A run that ended on a call which its provider failed, or that says it was cut off, is not the agent's fault.
            argMaxIf(failed_calls > 0 OR hint = 'cut_off', time, pays) > 0 AS cut_off,
            multiIf(
                max(has_verdict AND bitTest(failed_by, source_bit)), 'failed',
                max(crashed) AND (cut_off OR max(crashed AND hint != 'cut_off')), if(cut_off, 'error', 'crashed'),
                max(is_outermost AND has_error), 'error',
                max(has_verdict), 'passed',
                if(cut_off, 'error', 'ungraded')) AS result,
            minIf(model, has_verdict) != maxIf(model, has_verdict) AS several_models,
            trial = '' AND sumIf(n, has_verdict) > 1 AS unnumbered
        FROM {{ cells('decision spend', 'failed_calls', keys, grades=true, only="case_id != ''") }}
        WHERE true{{ verdict_filters('source') }}
        GROUP BY case_id, run, trial
    )
    GROUP BY case_id
)
{%- endmacro %}
