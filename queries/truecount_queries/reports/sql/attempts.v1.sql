{# A crashed run's calls have no decision to give them a type and a lead, so those filters wait until they have them. #}
{% set dimensions = dimensions | rejectattr('name', 'in', ['decision_type', 'lead_model']) | list %}
{% from 'macros/verdicts.sql' import is_from %}
{% from 'macros/filters.sql' import among, cells with context %}
{% from 'macros/headline.sql' import counted, covered with context %}
{% set keys = ['decision_type', 'lead_model', 'case_id', 'run', 'trial'] %}
{% set measures = 'cost_usd unpriced spend_usd calls unpriced_calls crashed_runs' %}
{% set passed_on = 'case_id, run, trial, kind, graded_by, failed_by, step_for, has_steps_for, crashed, chosen, standing, n, '
    ~ measures.split() | join(', ') %}
{% set standing_of_row %}{{ counted() }},
        kind != 'grader_spend' AND NOT {{ covered }} AS is_ungraded{% endset %}
-- Each lead model's trials of each case. The `scored` ones passed or failed, and have a known cost.
WITH result IN ('passed', 'failed') AS is_decided, is_decided AND NOT is_unpriced AS is_scored
SELECT
    toLowCardinality(its_type) AS type, toLowCardinality(its_lead) AS lead, cityHash64(case_id) AS case_hash,
    toUInt32(countIf(is_scored)) AS scored,
    toUInt32(countIf(is_scored AND result = 'passed')) AS passes,
    toUInt32(countIf(is_scored AND has_crashed)) AS crashes,
    -- A crash leaves no answer to check.
    toUInt32(sumIf(its_decisions, is_scored AND NOT has_crashed)) AS checks,
    toFloat64(sumIf(its_cost, is_scored)) AS cost,
    toFloat64(sumIf(its_fees, is_scored AND NOT has_crashed)) AS fees,
    toUInt32(countIf(is_decided AND is_unpriced)) AS unpriced_trials,
    toUInt32(countIf(result = 'apart')) AS apart,
    toUInt32(countIf(is_scored AND its_decisions > 1)) AS several,
    toUInt32(sumIf(its_ungraded_calls, is_scored)) AS ungraded_calls,
    toUInt32(sum(its_ungraded_crashes)) AS ungraded_crashes
FROM (
    WITH
        {{ standing_of_row }},
        arrayMap(m -> m.source || m.evaluation, standing) AS answered,
        arrayMap(m -> m.source || m.evaluation,
            arrayFilter(m -> m.outcome = 'error' AND {{ is_from('m', '{source:String}') }}, chosen)) AS broken,
        -- An evaluation that was tried again, and scored, is no error.
        kind = 'decision' AND NOT bitTest(step_for, source_bit)
            AND arrayUniq(arrayConcat(answered, broken)) > arrayUniq(answered) AS has_error,
        arrayExists(m -> m.place = 'payee' AND m.source = {source:String}
            AND {{ among('m.evaluation', 'evaluation') }} AND {{ among('m.grader', 'grader') }}, chosen) AS is_fee
    SELECT
        its_type, its_lead, case_id,
        -- A step is part of its episode's trial, and no trial of the model that it was handed to.
        max(crashed AND (counted OR is_ungraded)) AS has_crashed,
        multiIf(
            max(counted AND NOT is_correct), 'failed',
            has_crashed, if(max(cut_off), 'apart', 'failed'),
            max(has_error), 'apart',
            max(counted), 'passed',
            max(is_ungraded), 'apart', '') AS result,
        sumIf(cost_usd, counted) + sumIf(spend_usd, crashed AND is_ungraded) AS its_cost,
        sumIf(unpriced, counted) + sumIf(unpriced_calls, crashed AND is_ungraded) > 0 AS is_unpriced,
        sumIf(spend_usd, is_fee) AS its_fees,
        sumIf(n, counted) AS its_decisions,
        sumIf(calls, is_ungraded AND NOT crashed) AS its_ungraded_calls,
        sumIf(crashed_runs, is_ungraded) AS its_ungraded_crashes
    FROM (
        SELECT decision_type AS its_type, lead_model AS its_lead, false AS cut_off, {{ passed_on }}
        FROM {{ cells('decision spend grader_spend', measures, keys, grades=true,
            only="case_id != '' AND NOT crashed AND " ~ among('decision_type', 'decision_type') ~ ' AND ' ~ among('lead_model', 'lead_model')) }}
        UNION ALL
        WITH {{ standing_of_row }}, counted AND NOT is_correct AS is_wrong
        SELECT
            its_type,
            -- A wrong decision is its own lead's failure. The rest goes with that, or else to the model that began the run.
            if(is_wrong OR NOT is_one_run, lead_model,
                argMin(lead_model, (NOT is_wrong, turn)) OVER (PARTITION BY case_id, run, trial, trace, its_type)) AS its_lead,
            cut_off, {{ passed_on }}
        FROM (
            WITH {{ standing_of_row }}
            SELECT
                -- Calls take the lead in this order. One that writes nothing only embeds.
                (bitTest(step_for, source_bit), lead_model = '', input_tokens > 0 AND output_tokens = 0, time, lead_model) AS turn,
                sum(crashed_runs) OVER its_trace <= 1 AS is_one_run,
                -- A run that began with no verdict would have been graded whole, with its sub-agents of other types.
                argMin(if(is_ungraded, decision_type, ''), turn) OVER its_trace AS whole_type,
                multiIf(
                    is_one_run AND is_ungraded AND whole_type != '', whole_type,
                    decision_type = '', max(decision_type) OVER its_trace, decision_type) AS its_type,
                -- A run that ended on a call which its provider failed, or that says it was cut off, is not the agent's fault.
                toBool(argMax(failed_calls > 0 OR hint = 'cut_off', (pays, time, failed_calls, hint)) OVER its_trace) AS cut_off,
                lead_model, trace, {{ passed_on }}
            FROM {{ cells('decision spend', measures ~ ' failed_calls input_tokens output_tokens',
                keys + ['time', 'pays', 'item_trace_ids[1] AS trace'], grades=true, only="case_id != '' AND crashed") }}
            WINDOW its_trace AS (PARTITION BY case_id, run, trial, trace)
        )
    )
    WHERE {{ among('its_type', 'decision_type') }} AND {{ among('its_lead', 'lead_model') }}
    GROUP BY its_type, its_lead, case_id, run, trial
)
GROUP BY its_type, its_lead, case_id
LIMIT {limit:UInt64}
