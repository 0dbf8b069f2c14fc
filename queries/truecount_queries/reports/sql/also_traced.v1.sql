{% from 'macros/filters.sql' import conditions with context %}
{% set is_imported = "(layer = 'benchmark' AND service IN ('inspect', 'harbor'))" %}
{# One library may add the provider or the date to a model's name. #}
{% set families = "arrayMap(name -> replaceRegexpAll(lower(name), '^.*/|[-@_]20[0-9][0-9]-?[01][0-9]-?[0-3][0-9]$', ''), item_models)" %}
-- The calls to an imported run's models that were traced while it ran, and so may be its own.
WITH (
    SELECT groupArray((since, until, models)) FROM (
        SELECT
            min(time) - 5 AS since, fromUnixTimestamp64Nano(max(last), 'UTC') + 5 AS until,
            groupUniqArrayArray(its_models) AS models
        FROM (
            SELECT
                run, time, {{ families }} AS its_models,
                arrayMax(arrayConcat([toUnixTimestamp64Nano(time)], item_starts, grade_times)) AS last
            FROM counted_v1
            WHERE {{ is_imported }} AND kind IN ('decision', 'spend', 'grader_spend')
{{ conditions() }}
            GROUP BY ALL
            HAVING sum(n) > 0
        )
        GROUP BY run
    )
) AS runs
SELECT sum(calls) AS traced_calls
FROM counted_v1
WHERE time BETWEEN arrayMin(runs.1) AND arrayMax(runs.2) AND NOT {{ is_imported }}
    AND arrayExists(its -> time BETWEEN its.1 AND its.2 AND hasAny(its.3, {{ families }}), runs)
{{ conditions() }}
