{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/headline.sql' import counted, coverage, crashes, figures, measures with context %}
{% from 'macros/verdicts.sql' import is_from %}
{% import 'macros/warnings.sql' as warnings %}
-- The headline, with how much of each decision type its source has graded.
WITH
    {{ counted('in_layer') }},
    in_layer AND kind IN ('decision', 'spend') AS is_work,
    arrayDistinct(arrayMap(g -> g.evaluation, arrayFilter(g -> counted AND {{ is_from('g', '{source:String}') }}, standing))) AS its_evaluations
SELECT
    {{ figures() }},
    {{ coverage() }},
    {{ crashes('in_layer') }},
    sumMapIf([toString(decision_type)], [calls], [calls * bitTest(graded_by, source_bit)], [n * counted], [toFloat64(cost_usd) * counted], is_work) AS by_type,
    sumMap(arrayMap(name -> toJSONString([decision_type, name]), its_evaluations), arrayMap(_ -> n, its_evaluations)) AS by_evaluation,
    {{ warnings.for_warnings() }}
FROM {{ cells(warnings.kinds, measures ~ ' spend_usd ' ~ warnings.measures, ['decision_type'], grades=true, any_layer=true) }}
