{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/headline.sql' import counted, coverage, crashes, figures, measures with context %}
{% import 'macros/warnings.sql' as warnings %}
-- What a correct decision costs, by one source of proof, and how much of the agents' spend it has graded.
WITH
    {{ counted('in_layer') }}
SELECT
    {{ figures() }},
    {{ coverage() }},
    {{ crashes('in_layer') }},
    {{ warnings.for_warnings() }}
FROM {{ cells(warnings.kinds, measures ~ ' spend_usd ' ~ warnings.measures, any_layer=true) }}
