{# Which decisions a list holds. Its pages and its total share these conditions, so that they cannot differ. #}
{% from 'macros/decisions.sql' import decision_columns %}
{% from 'macros/filters.sql' import at_level, cells, decisions, source_bit, verdict_filters with context %}
{% from 'macros/judges.sql' import judged, truth %}

{% macro names() -%}
        {{ source_bit('source') }},
        {{ source_bit('other_source') }},
        {% if uses('whose') %}
        ({whose:Array(String)}[1], {whose:Array(String)}[2], {whose:Array(String)}[3]) AS whose,
        {{ truth() }},
        {{ judged() }},
        has(arrayMap(g -> (g.grader, g.revision, g.evaluation, g.outcome), judged), (whose.1, whose.2, whose.3, 'incorrect')) AS judge_failed,
        {% endif %}
        {source:String} = '' AS any_source,
        graded_by != 0 AND bitAnd(step_for, graded_by) = graded_by AS always_a_step
{%- endmacro %}

{% macro is_listed() -%}
        (any_source OR bitTest(graded_by, source_bit)){{ verdict_filters('source') }}
        {% if uses('evaluation', 'grader') %}
        AND (NOT any_source OR arrayExists(m -> m.place = 'own', chosen))
        {% endif %}
        AND ({level:String} = 'all' OR multiIf(
            {other_source:String} != '', {{ at_level('source_bit') }} OR {{ at_level('other_source_bit') }},
            NOT any_source, {{ at_level('source_bit') }},
            {level:String} = 'step', bitAnd(bitAnd(graded_by, step_for), bitNot(has_steps_for)) != 0,
            NOT always_a_step))
        AND ({verdict:String} = '' OR bitTest(failed_by, source_bit) = ({verdict:String} = 'incorrect'))
        {% if uses('other_source') %}
        AND ({other_source:String} = '' OR bitTest(graded_by, other_source_bit))
        AND ({other_verdict:String} = '' OR bitTest(failed_by, other_source_bit) = ({other_verdict:String} = 'incorrect'))
        {% endif %}
        {% if uses('whose') %}
        AND (empty({whose:Array(String)}) OR (has(questions, whose)
            AND ({judge_said:String} = '' OR judge_failed = ({judge_said:String} = 'incorrect'))
            AND (empty({truths:Array(String)}) OR has({truths:Array(String)}, truth))))
        {% endif %}
{%- endmacro %}

{# A cursor's page lies before it in time, or after it if `backwards`. #}
{% macro past_cursor(comparison) -%}
    ((toUnixTimestamp64Nano(time), id) {{ comparison }} ({before_ns:Int64}, {before_id:String})
            AND time {{ comparison }}= fromUnixTimestamp64Nano(toInt64({before_ns:Int64})))
{%- endmacro %}

{% macro page(only='') -%}
SELECT {{ decision_columns() }}, lead_model, conversation, toUnixTimestamp64Nano(time) AS time_ns
FROM (
    WITH
        {{ names() }}
    SELECT *
    FROM {{ decisions(grades=uses('whose')) }}
    WHERE {{ is_listed() }}
        {{ 'AND ' ~ only if only }}
        {% if uses('cost') %}
        AND ({cost:String} = '' OR (unpriced = 0) = ({cost:String} = 'known'))
        {% endif %}
        {% if general %}
        AND ({before_id:String} = '' OR if({backwards:Bool}, {{ past_cursor('>') }}, {{ past_cursor('<') }}))
    ORDER BY if({backwards:Bool}, (toUnixTimestamp64Nano(time), id), (0, '')), time DESC, id DESC
        {% elif uses('backwards') %}
        AND {{ past_cursor('>') }}
    ORDER BY time, id
        {% else %}
        {{ 'AND ' ~ past_cursor('<') if uses('before_id') }}
    ORDER BY time DESC, id DESC
        {% endif %}
    LIMIT {limit:UInt64}
) AS its
ORDER BY time DESC, id DESC
{%- endmacro %}

{# Stored sums do not tell decisions of unknown cost apart, but they do count them. #}
{% macro total(only='') -%}
SELECT
    sum(size) AS decisions, sumIf(size, is_correct) AS correct, sum(its_spend) AS spend, sum(its_unpriced) AS unpriced_decisions,
    sumIf(size, step_for != 0) AS steps, sumIf(size, has_steps_for != 0) AS episodes
FROM (
    WITH
        {{ names() }}
    SELECT
        multiIf({cost:String} = 'known', n - unpriced, {cost:String} = 'unknown', unpriced, n) AS size,
        if({cost:String} = 'unknown', 0, cost_usd) AS its_spend, if({cost:String} = 'known', 0, unpriced) AS its_unpriced,
        NOT bitTest(failed_by, source_bit) AS is_correct, step_for, has_steps_for
    FROM {{ cells('decision', 'cost_usd unpriced', grades=uses('whose'), only=only) }}
    WHERE {{ is_listed() }}
)
{%- endmacro %}
