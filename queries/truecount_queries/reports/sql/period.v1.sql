{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/headline.sql' import counted, coverage, crashes, figures, measures with context %}
{% import 'macros/warnings.sql' as warnings %}
-- The headline, with how many of the agents' calls its source has graded.
WITH
    {{ counted('in_layer') }},
    in_layer AND kind IN ('decision', 'spend') AS is_work
SELECT
    {{ figures() }},
    {{ coverage() }},
    {{ crashes('in_layer') }},
    sumIf(calls, is_work) AS all_calls,
    sumIf(calls, is_work AND bitTest(graded_by, source_bit)) AS graded_calls,
    {{ warnings.for_warnings() }}
FROM {{ cells(warnings.kinds, measures ~ ' spend_usd ' ~ warnings.measures, any_layer=true) }}
