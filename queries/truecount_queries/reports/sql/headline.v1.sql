{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/headline.sql' import counted, figures, measures with context %}
{% import 'macros/warnings.sql' as warnings %}
-- What a correct decision costs, by one source of proof, and how much of the agents' spend it has graded.
WITH
    {{ counted('in_layer') }},
    if(in_layer AND kind != 'grader_spend', spend_usd, 0) AS agents_usd
SELECT
    {{ figures() }},
    toFloat64(sumIf(agents_usd, bitTest(graded_by, source_bit))) / nullIf(toFloat64(sum(agents_usd)), 0) AS coverage,
    {{ warnings.for_warnings() }}
FROM {{ cells(warnings.kinds, measures ~ ' spend_usd ' ~ warnings.measures, any_layer=true) }}
