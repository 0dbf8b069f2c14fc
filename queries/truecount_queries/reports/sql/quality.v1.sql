{% from 'macros/filters.sql' import filtered with context %}
{% from 'macros/verdicts.sql' import slot %}
{% macro each(check, condition, marks='grades') -%}
    arrayMap(m -> ('{{ check }}', m.evaluation), arrayFilter(m -> {{ condition }}, {{ marks }}))
{%- endmacro %}
-- What weakens the count, by check and by the evaluation, model or id at fault. It reads every row of the period.
SELECT check, name, count, priceable, examples, sum(count) OVER checks AS total, count() OVER checks AS names
FROM (
    WITH
        arrayFilter(m -> m.place = 'own' AND m.outcome NOT IN ('void', 'graded'), chosen) AS grades,
        arrayEnumerateUniq(arrayMap(m -> ({{ slot('m') }}, m.outcome), grades)) AS nth_alike,
        arrayFilter((m, nth) -> nth = 1 AND m.outcome IN ('correct', 'incorrect'), grades, nth_alike) AS differing,
        JSONExtractString(detail, 'named') AS named,
        JSONExtractString(detail, 'shared_id') AS shared_id
    SELECT
        finding.1 AS check, finding.2 AS name, count() AS count, countIf(input_tokens > 0) AS priceable,
        groupArraySorted(20)(if(fact = 'unmatched', named, id)) AS examples
    FROM {{ filtered(['decision', 'unmatched', 'spend', 'grader_spend'], marks=true) }}
    ARRAY JOIN arrayConcat(
        {{ each('all_grades', 'true') }},
        {{ each('unknown_source', "m.source = 'unknown'") }},
        {{ each('unscored_grades', "m.outcome = 'unscored'") }},
        {{ each('grader_errors', "m.outcome = 'error'") }},
        {{ each('voided_grades', "m.outcome = 'void'", 'chosen') }},
        if(fact = 'unmatched', {{ each('unmatched_grades', 'true') }}, []),
        if(startsWith(named, 'response id') OR startsWith(named, 'a span that has not arrived'),
            {{ each('orphaned_grades', 'true') }}, []),
        arrayMap(m -> ('duplicate_grades', m.evaluation), arrayFilter((_, nth) -> nth > 1, grades, nth_alike)),
        arrayMap(m -> ('regraded', m.evaluation),
            arrayFilter((_, nth) -> nth > 1, differing, arrayEnumerateUniq(arrayMap(m -> {{ slot('m') }}, differing)))),
        if(shared_id != '', [('shared_ids', shared_id)], []),
        if(unpriced = 0 OR (fact = 'decision' AND calls > 0), [],
            [('unpriced', if(fact = 'decision', model, JSONExtractString(detail, 'model')))])
    ) AS finding
    GROUP BY check, name
    UNION ALL
    SELECT 'skipped', what || ': ' || why, 1, 0, [] FROM skipped_v1
)
WINDOW checks AS (PARTITION BY check)
ORDER BY check, count DESC, name
LIMIT 50 BY check
