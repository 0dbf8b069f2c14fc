{% from 'macros/verdicts.sql' import is_from %}
{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/headline.sql' import counted, coverage, crashes, figures, grouped_key_columns, key_names, measures, row_keys with context %}
{% import 'macros/warnings.sql' as warnings %}
{% set described = ['layer', 'model'] + revisions %}
-- All that advice needs of one selection, by each of some groupings: the headline, how costs spread, and what is graded.
WITH
    {{ counted('in_layer') }},
    in_layer AND kind IN ('decision', 'spend') AS is_work,
    is_work AND arrayExists(m -> m.outcome IN ('error', 'unscored') AND {{ is_from('m', '{source:String}') }}, chosen) AS is_spoilt,
    arrayFilter(g -> counted AND {{ is_from('g', '{source:String}') }}, standing) AS its_grades,
    arrayDistinct(arrayMap(g -> g.evaluation, its_grades)) AS its_evaluations
SELECT
    {{ grouped_key_columns() }},
    {{ figures() }},
    {{ coverage() }},
    {{ crashes('in_layer') }},
    max(is_work) AS has_work,
    -- A failed call that was tried again is in no decision, and hides nothing.
    sumIf(calls, is_work) AS all_calls,
    sumIf(calls, is_work AND bitTest(graded_by, source_bit)) AS graded_calls,
    toFloat64(sumIf(spend_usd, is_work)) AS all_spend,
    sumIf(n, counted OR is_spoilt) AS attempted,
    sumIf(n, is_spoilt) AS spoilt,
    CAST(sumMap(its_evaluations, arrayWithConstant(length(its_evaluations), n)), 'Map(String, Int64)') AS evaluations,
    {% for name in described %}
    groupUniqArrayIf(100)(its_{{ name }}, counted) AS all_{{ name }},
    {% endfor %}
    groupUniqArrayArray(100)(arrayMap(g -> g.revision, its_grades)) AS all_grader_revision,
    {{ warnings.for_warnings() }}
{% set keys = [] %}
{% for name in described %}{% set _ = keys.append('%s AS its_%s' % (name, name)) %}{% endfor %}
FROM {{ cells(warnings.kinds, measures ~ ' spend_usd ' ~ warnings.measures, row_keys + keys, grades=true, any_layer=true) }} AS cell
ARRAY JOIN {groupings:Array(Array(String))} AS grouped_by
GROUP BY grouped_by, {{ key_names() }}
HAVING has_work OR empty(grouped_by)
LIMIT {limit:UInt64}
