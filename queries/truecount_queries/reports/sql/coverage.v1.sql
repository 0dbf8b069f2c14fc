{% from 'macros/verdicts.sql' import is_from %}
{% from 'macros/filters.sql' import filtered with context %}
{% from 'macros/headline.sql' import counted, key_columns, key_names with context %}
-- How much of the work a source has graded, by which evaluations, and under which models and revisions.
WITH
    {{ counted() }},
    fact = 'decision' AND hasAny(notes, arrayFlatten(arrayMap(source -> [source || ':error', source || ':unscored'],
        if({source:String} = 'provable', ['math', 'reality'], [{source:String}])))) AS is_spoilt,
    arrayFilter(g -> counted AND {{ is_from('g', '{source:String}') }}, graders) AS its_graders,
    arrayDistinct(arrayMap(g -> g.evaluation, its_graders)) AS its_evaluations
SELECT
    {{ key_columns() }},
    -- A failed call that was tried again is in no decision, and hides nothing.
    sumIf(calls, fact = 'spend') AS all_calls,
    sumIf(calls, fact = 'spend' AND has(graded_by, {source:String})) AS graded_calls,
    toFloat64(sumIf(spend_usd, fact = 'spend')) AS all_spend,
    sumIf(n, counted) AS decisions,
    sumIf(n, counted OR is_spoilt) AS attempted,
    sumIf(n, is_spoilt) AS spoilt,
    CAST(sumMap(its_evaluations, arrayWithConstant(length(its_evaluations), n)), 'Map(String, Int64)') AS evaluations,
    {% for name in ['model', 'agent_revision', 'environment_revision', 'simulator_revision'] %}
    groupUniqArrayIf(100)({{ name }}, counted) AS all_{{ name }},
    {% endfor %}
    groupUniqArrayArray(100)(arrayMap(g -> g.revision, its_graders)) AS all_grader_revision
FROM {{ filtered(['decision', 'spend']) }}
GROUP BY {{ key_names() }}
LIMIT {limit:UInt64}
