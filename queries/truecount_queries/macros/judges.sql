{# What a judge is held against: 'right', 'wrong', or '' where nothing has checked the decision. #}
{% macro truth() -%}
    -- An end user's thumb is no audit.
    arrayFilter(g -> g.source = 'human' AND g.evaluation != 'user_feedback', graders) AS audits,
    if({against:String} = 'any', 'provable', {against:String}) AS proof,
    multiIf(
        proof != 'human' AND has(graded_by, proof), if(has(failed_by, proof), 'wrong', 'right'),
        {against:String} IN ('any', 'human') AND notEmpty(audits), if(arrayExists(g -> g.failed, audits), 'wrong', 'right'),
        '') AS truth
{%- endmacro %}

{% macro judged() -%}
    arrayFilter(g -> g.source IN ('ai_judge', '') AND (empty({judge:Array(String)}) OR has({judge:Array(String)}, g.grader))
        AND (empty({question:Array(String)}) OR g.source = '' OR has({question:Array(String)}, g.evaluation)),
        graders) AS judged
{%- endmacro %}
