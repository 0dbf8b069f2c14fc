{# Which decisions are worth a look, and the clusters that they fall in. #}
{% from 'macros/filters.sql' import filtered with context %}
{% from 'macros/verdicts.sql' import scored, standing %}

{# The recent window is the last week of the data, or its later half if that is shorter. #}
{% macro recent_from() -%}
    (
        SELECT toInt64(greatest(last - 604800000000000, first + intDiv(last - first, 2)))
        FROM (
            SELECT toUnixTimestamp64Nano(min(time)) AS first, toUnixTimestamp64Nano(max(time)) AS last
            FROM {{ filtered(['decision']) }} WHERE time <= now64(9) + INTERVAL 1 DAY
        )
    )
{%- endmacro %}

{# R11: a step counts for an evaluation only if that has graded no episode around it. #}
{% macro is_outermost(evaluation) -%}
    NOT arrayExists(around -> around.place = 'above' AND around.evaluation = {{ evaluation }}, marks)
{%- endmacro %}

{# Those that have graded a decision, and an empty one if it is no step. #}
{% macro evaluations() -%}
    arrayConcat(if(empty(step_for), [''], []),
        arrayFilter(name -> {{ is_outermost('name') }}, arrayDistinct(arrayMap(g -> g.evaluation, graders))))
{%- endmacro %}

{# The decisions, each with whether it `is_rare` and whether it `is_dear`. #}
{% macro decisions() -%}
(
    SELECT
        fact, id, time, decision_type, model, agent_revision, tool_path, spend_usd, unpriced, calls, about,
        graders, failed_by, step_for, marks, detail,
        median > 0 AND toFloat64(spend_usd) > 5 * median AS is_dear,
        (decision_type, tool_path) IN (
            SELECT decision_type, tool_path
            FROM (
                SELECT *, sumIf(size, size * 100 <= of_type) OVER (PARTITION BY decision_type) AS on_rare_paths
                FROM (
                    SELECT decision_type, tool_path, count() AS size, sum(count()) OVER (PARTITION BY decision_type) AS of_type
                    FROM {{ filtered(['decision']) }} WHERE tool_path != '' GROUP BY decision_type, tool_path
                )
            )
            -- Where many runs take a path of their own, that is nothing unusual.
            WHERE size * 100 <= of_type AND on_rare_paths * 5 <= of_type
        ) AS is_rare
    FROM (SELECT *, notEmpty(step_for) AS is_step FROM {{ filtered(['decision']) }}) AS decided
    LEFT JOIN (
        -- Beside its own steps, every episode would look dear.
        SELECT decision_type, model, notEmpty(step_for) AS is_step, quantileExact(0.5)(toFloat64(spend_usd)) AS median
        FROM {{ filtered(['decision']) }} WHERE unpriced = 0 GROUP BY decision_type, model, is_step HAVING count() >= 20
    ) AS usual USING (decision_type, model, is_step)
)
{%- endmacro %}

{# Of such a decision, `signs` are its (evaluation, cause, source, unmasked cause), and `joined` their clusters' ids. #}
{% macro signs() -%}
    {{ scored('marks') }} AS scored,
    arrayFilter(m -> m.outcome = 'incorrect' AND {{ is_outermost('m.evaluation') }}, {{ standing('scored') }}) AS failing,
    if(notEmpty(failing), arrayMap(m -> (m.evaluation, m.cause, m.source, m.why), failing),
        arrayMap(cause -> ('', cause, '', ''),
            arrayFilter((_, holds) -> holds AND empty(step_for) AND empty(failed_by), ['rare tool path', 'cost outlier'], [is_rare, is_dear]))) AS signs,
    arrayMap(s -> leftPad(lower(hex(sipHash64(concat(toString(decision_type), '\0', s.1, '\0', s.2)))), 16, '0'), signs) AS own,
    {% if uses('merged') %}
    arrayMap(one -> if(has({merged:Array(String)}, one), {into:Array(String)}[indexOf({merged:Array(String)}, one)], one), own)
    {% else %}
    own
    {% endif %}
        AS joined
{%- endmacro %}

{# A row for each decision in each of its clusters. #}
{% macro members() -%}
(
    WITH {{ signs() }}
    SELECT
        id, time, decision_type, model, agent_revision, tool_path, spend_usd, unpriced, is_dear, is_rare, detail, candidate,
        arrayFilter((_, its) -> its = candidate, signs, joined) AS its_signs,
        has(own, candidate) AS is_own,
        its_signs[greatest(indexOf(arrayFilter((_, its) -> its = candidate, own, joined), candidate), 1)] AS first_sign
    FROM (SELECT * FROM {{ decisions() }} WHERE notEmpty(failed_by) OR is_dear OR is_rare)
    ARRAY JOIN arrayDistinct(joined) AS candidate
    {% if uses('ids') %}
    WHERE empty({ids:Array(String)}) OR has({ids:Array(String)}, candidate)
    {% endif %}
)
{%- endmacro %}
