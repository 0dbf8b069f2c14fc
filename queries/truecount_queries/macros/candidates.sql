{# Which decisions are worth a look, and the clusters that they fall in. #}
{% from 'macros/filters.sql' import cells, conditions with context %}
{% from 'macros/verdicts.sql' import parsed, reading, scored, standing %}

{# This reads the table itself, since the service redacts a reason by the team's own patterns too.
   FINAL would take five times as long, so only the rows that were ever taken back are summed by sign. #}
{% macro rows() -%}
{% set taken_back = '(SELECT version FROM decisions WHERE sign = -1)' %}
(
{% for revived in [false, true] %}
    {{ 'UNION ALL' if revived }}
    SELECT
        id, time, toStartOfMonth(time) AS month, decision_type, model, agent_revision, case_id, conversation, tool_path, tool_error, tools_under,
        cost_usd, unpriced, held_calls, failed_by, step_for, readings,
        grades.reason AS its_reasons, grades.explanation AS explanations, grades.cause AS causes
    FROM decisions
    WHERE kind = 'decision' AND sign = 1
{{ conditions() }}
    {% if revived %}
        AND version IN (SELECT version FROM decisions WHERE version IN {{ taken_back }} GROUP BY version HAVING sum(sign) > 0)
    LIMIT 1 BY version
    {% else %}
        AND version NOT IN {{ taken_back }}
    {% endif %}
{% endfor %}
)
{%- endmacro %}

{# R11: a step counts for an evaluation only if that has graded no episode around it. #}
{% macro graded_above(readings) -%}
    arrayMap(m -> m.evaluation, arrayFilter(m -> m.place = 'above', {{ readings }})) AS graded_above
{%- endmacro %}

{# Those that have graded a decision, and an empty one if it is no step. #}
{% macro evaluations() -%}
    arrayConcat(if(step_for = 0, [''], []),
        arrayFilter(name -> NOT has(graded_above, name), arrayDistinct(arrayMap(g -> g.evaluation, standing))))
{%- endmacro %}

{# The decisions, each with whether it `is_rare` and whether it `is_dear`. #}
{% macro decisions() -%}
(
    WITH
        -- A hash is looked up in a third of the time that a join or a tuple takes.
        cityHash64(cityHash64(decision_type), cityHash64(tool_path)) AS typed_path,
        -- Beside its own steps, every episode would look dear.
        cityHash64(cityHash64(decision_type), cityHash64(model), step_for != 0) AS peers,
        (
            SELECT (groupArray(its_peers), groupArray(its_median))
            FROM (
                SELECT peers AS its_peers, quantileExact(0.5)(toFloat64(cost_usd)) AS its_median
                FROM {{ rows() }} WHERE unpriced = 0 GROUP BY its_peers HAVING count() >= 20
            )
        ) AS usual,
        transform(peers, usual.1, usual.2, toFloat64(0)) AS median
    SELECT
        *,
        median > 0 AND toFloat64(cost_usd) > 5 * median AS is_dear,
        typed_path IN (
            SELECT typed_path
            FROM (
                SELECT *, sumIf(size, size * 100 <= of_type) OVER (PARTITION BY decision_type) AS on_rare_paths
                FROM (
                    SELECT decision_type, tool_path, sum(n) AS size, sum(sum(n)) OVER (PARTITION BY decision_type) AS of_type
                    FROM {{ cells('decision', '', ['decision_type', 'tool_path'], only="tool_path != ''") }}
                    GROUP BY decision_type, tool_path
                )
            )
            -- Where many runs take a path of their own, that is nothing unusual.
            WHERE size * 100 <= of_type AND on_rare_paths * 5 <= of_type
        ) AS is_rare
    FROM {{ rows() }}
)
{%- endmacro %}

{# Adds columns one after another. As aliases in one query, each would be planned again wherever it is named. #}
{% macro extended(rows) -%}
    {% for _ in varargs %}(SELECT *, {{ varargs[-loop.index] }}
    FROM {% endfor %}{{ rows }}{{ ')' * varargs | length }}
{%- endmacro %}

{# Such decisions, with `signs`, their (evaluation, cause, source, unmasked cause), and `joined`, their clusters' ids. #}
{% macro with_signs(rows) -%}
    {% set explained %}
    -- An opinion's explanation is prose, and would make a cluster of each failure.
    CAST(arrayMap((m, reason, explanation, cause) -> tupleConcat(m, multiIf(
            reason != '', (cause, reason),
            explanation != '' AND m.source NOT IN ('ai_judge', 'human'), (explanation, explanation),
            (cause, if(tool_error = '', '', 'tool error: ' || tool_error)))),
        arraySlice(read, 1, length(causes)), its_reasons, explanations, causes),
        'Array(Tuple({{ reading }}, cause String, why String))') AS explained, {{ graded_above('read') }}
    {%- endset %}
    {% set signs %}
    if(notEmpty(failing), arrayMap(m -> (m.evaluation, m.cause, m.source, m.why), failing),
        arrayMap(cause -> ('', cause, '', ''),
            arrayFilter((_, holds) -> holds AND step_for = 0 AND failed_by = 0, ['rare tool path', 'cost outlier'], [is_rare, is_dear]))) AS signs
    {%- endset %}
    {% set own %}
    arrayMap(s -> leftPad(lower(hex(sipHash64(concat(toString(decision_type), '\0', s.1, '\0', s.2)))), 16, '0'), signs) AS own
    {%- endset %}
    {% set merged = 'arrayMap(one -> if(has({merged:Array(String)}, one), {into:Array(String)}[indexOf({merged:Array(String)}, one)], one), own)' %}
    {{ extended(rows,
        parsed('readings') ~ ' AS read', explained, scored('explained') ~ ' AS scored', standing('scored') ~ ' AS standing',
        "arrayFilter(m -> m.outcome = 'incorrect' AND NOT has(graded_above, m.evaluation), standing) AS failing",
        signs, own, (merged if uses('merged') else 'own') ~ ' AS joined') }}
{%- endmacro %}

{# A row for each of some `rows` in each of its clusters. Sorted so, a cluster's own sign comes first, else its latest. #}
{% macro in_clusters(rows) -%}
(
    SELECT
        * EXCEPT (readings, its_reasons, explanations, causes, read, explained, graded_above, scored, standing, failing, signs, own, joined, sorted),
        cluster[1].1 AS candidate, cluster.3 AS its_signs, cluster[1].2 AS is_own, cluster[1].3 AS first_sign
    FROM {{ extended(with_signs(rows),
        'arraySort(s -> (s.1, NOT s.2, s.4), arrayZip(joined, arrayMap((a, b) -> a = b, own, joined), signs, arrayEnumerate(signs))) AS sorted') }}
    ARRAY JOIN arraySplit((_, nth) -> nth = 1, sorted, arrayEnumerateUniq(sorted.1)) AS cluster
    {% if uses('ids') %}
    WHERE empty({ids:Array(String)}) OR has({ids:Array(String)}, candidate)
    {% endif %}
)
{%- endmacro %}

{% set worth_a_look = 'failed_by != 0 OR is_dear OR is_rare' %}

{% set after_fix = 'toUnixTimestamp64Nano(time) >= {fixed_at:Int64} AND NOT has({unfixed:Array(String)}, agent_revision)' %}

{# A cluster's members, or with `eligible` all that could have joined it. `fix` keeps one side of its fix. #}
{% macro ids_in_cluster() -%}
(
    SELECT id
    FROM {{ with_signs('(SELECT * FROM %s WHERE {eligible:Bool} OR %s)' % (decisions(), worth_a_look)) }}
    WHERE if({eligible:Bool},
            decision_type = {cluster_type:String} AND hasAny({{ evaluations() }}, {evaluations:Array(String)}),
            hasAny(joined, {ids:Array(String)}))
        AND ({fix:String} = '' OR ({{ after_fix }}) = ({fix:String} = 'after'))
)
{%- endmacro %}
