{% from 'macros/verdicts.sql' import is_from %}
{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/headline.sql' import counted, key_columns, key_names, row_keys with context %}
{% set boundaries = ['model', 'agent_revision', 'environment_revision', 'simulator_revision'] %}
-- How much of the work a source has graded, by which evaluations, and under which models and revisions.
WITH
    {{ counted() }},
    arrayExists(m -> m.outcome IN ('error', 'unscored') AND {{ is_from('m', '{source:String}') }}, chosen) AS is_spoilt,
    arrayFilter(g -> counted AND {{ is_from('g', '{source:String}') }}, standing) AS its_grades,
    arrayDistinct(arrayMap(g -> g.evaluation, its_grades)) AS its_evaluations
SELECT
    {{ key_columns() }},
    -- A failed call that was tried again is in no decision, and hides nothing.
    sum(calls) AS all_calls,
    sumIf(calls, bitTest(graded_by, source_bit)) AS graded_calls,
    toFloat64(sum(spend_usd)) AS all_spend,
    sumIf(n, counted) AS decisions,
    sumIf(n, counted OR is_spoilt) AS attempted,
    sumIf(n, is_spoilt) AS spoilt,
    CAST(sumMap(its_evaluations, arrayWithConstant(length(its_evaluations), n)), 'Map(String, Int64)') AS evaluations,
    {% for name in boundaries %}
    groupUniqArrayIf(100)(its_{{ name }}, counted) AS all_{{ name }},
    {% endfor %}
    groupUniqArrayArray(100)(arrayMap(g -> g.revision, its_grades)) AS all_grader_revision
{% set keys = [] %}
{% for name in boundaries %}{% set _ = keys.append('%s AS its_%s' % (name, name)) %}{% endfor %}
FROM {{ cells('decision spend', 'calls spend_usd', row_keys + keys, grades=true) }}
GROUP BY {{ key_names() }}
LIMIT {limit:UInt64}
