{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/headline.sql' import counted, covered with context %}
-- What a late grade could still change: the runs that have no verdict, and the priced decisions that have one.
WITH
    {{ counted() }},
    NOT {{ covered }} AND NOT crashed AS is_ungraded
SELECT
    sumIf(n, is_ungraded AND begins_a_run) AS ungraded_runs,
    sumIf(spend_usd, is_ungraded) AS ungraded_usd,
    sumIf(n - unpriced, is_correct) AS right,
    sumIf(n - unpriced, counted AND NOT is_correct) AS wrong
FROM {{ cells('decision spend', 'spend_usd unpriced', ['pays AND has(item_starts, agent_run_start) AS begins_a_run']) }}
