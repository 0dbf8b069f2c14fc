{% from 'macros/verdicts.sql' import bit, is_from %}
{# What some grades say together. #}
{% macro verdict(grades) -%}
    multiIf(empty({{ grades }}), '', arrayExists(g -> g.outcome = 'incorrect', {{ grades }}), 'wrong', 'right')
{%- endmacro %}

{# What the answer to `whose`, a judge's question, is held against: 'right', 'wrong', or '' where nothing has checked it.
   A grade of the same name answers it best. What says that the decision is correct stands in only if it asks that. #}
{% macro truth() -%}
    if({against:String} = 'any', 'provable', {against:String}) AS proof,
    {{ bit('proof') }} AS proof_bit,
    {{ bit("'ai_judge'") }} AS judge_bit,
    -- An end user's thumb is no audit.
    arrayFilter(g -> {against:String} IN ('any', 'human') AND g.source = 'human' AND g.evaluation != 'user_feedback', standing) AS audits,
    arrayFilter(g -> proof != 'human' AND {{ is_from('g', 'proof') }} AND g.evaluation = whose.3, standing) AS its_proofs,
    arrayFilter(g -> g.evaluation = whose.3, audits) AS its_audits,
    arrayFilter(g -> g.evaluation = 'audit' OR has({correctness:Array(String)}, lowerUTF8(g.evaluation)), audits) AS audits_of_correctness,
    if(notEmpty(its_proofs), {{ verdict('its_proofs') }}, {{ verdict('its_audits') }}) AS direct,
    multiIf(
        direct != '', direct,
        NOT has({correctness:Array(String)}, lowerUTF8(whose.3)) AND NOT has({assumed:Array(Array(String))}, [whose.1, whose.2, whose.3]), '',
        proof != 'human' AND bitTest(graded_by, proof_bit), if(bitTest(failed_by, proof_bit), 'wrong', 'right'),
        {{ verdict('audits_of_correctness') }}) AS truth
{%- endmacro %}

{# The judges' standing grades, and the judges that are paid. A grader's traced call has no source and no evaluation.
   `questions` has each one's grader, revision and evaluation. #}
{% macro judged() -%}
    arrayFilter(g -> g.source IN ('ai_judge', '') AND (empty({judge:Array(String)}) OR has({judge:Array(String)}, g.grader))
        AND (empty({question:Array(String)}) OR g.place = 'payee' OR has({question:Array(String)}, g.evaluation)),
        arrayConcat(standing, arrayFilter(m -> m.place = 'payee', chosen))) AS judged,
    arrayDistinct(arrayMap(g -> (g.grader, g.revision, g.evaluation), judged)) AS questions
{%- endmacro %}
