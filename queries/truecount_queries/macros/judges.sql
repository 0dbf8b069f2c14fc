{% from 'macros/verdicts.sql' import bit %}
{# What a judge is held against: 'right', 'wrong', or '' where nothing has checked the decision. #}
{% macro truth() -%}
    -- An end user's thumb is no audit.
    arrayFilter(g -> g.source = 'human' AND g.evaluation != 'user_feedback', standing) AS audits,
    if({against:String} = 'any', 'provable', {against:String}) AS proof,
    {{ bit('proof') }} AS proof_bit,
    {{ bit("'ai_judge'") }} AS judge_bit,
    multiIf(
        proof != 'human' AND bitTest(graded_by, proof_bit), if(bitTest(failed_by, proof_bit), 'wrong', 'right'),
        {against:String} IN ('any', 'human') AND notEmpty(audits),
            if(arrayExists(g -> g.outcome = 'incorrect', audits), 'wrong', 'right'),
        '') AS truth
{%- endmacro %}

{# The judges' standing grades, and the judges that are paid. A grader's traced call has no source. #}
{% macro judged() -%}
    arrayFilter(g -> g.source IN ('ai_judge', '') AND (empty({judge:Array(String)}) OR has({judge:Array(String)}, g.grader))
        AND (empty({question:Array(String)}) OR g.source = '' OR has({question:Array(String)}, g.evaluation)),
        arrayConcat(standing, arrayFilter(m -> m.place = 'payee', chosen))) AS judged
{%- endmacro %}
