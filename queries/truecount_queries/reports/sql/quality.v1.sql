{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/verdicts.sql' import is_scored, slot %}
{% macro each(check, condition, readings='grades') -%}
    arrayMap(m -> ('{{ check }}', m.evaluation, true), arrayFilter(m -> {{ condition }}, {{ readings }}))
{%- endmacro %}
{% set grades = "arrayFilter(m -> m.place = 'own' AND m.outcome != 'void', chosen)" %}
{% set keys = [
    "if(kind IN ('unmatched', 'notice'), note, id) AS example",
    "arrayFilter((_, shared) -> pays AND shared, item_response_ids, item_shared) AS shared_ids",
    "arrayFilter((_, form, cost) -> cost IS NULL AND if(form = 'none', kind = 'decision', pays),
            arrayZip(item_models, arrayMap(tokens -> ifNull(tokens, 0) > 0, item_input_tokens)), item_forms, item_costs) AS unpriced_items",
    "arrayMap(c -> toString(c.kind), arrayFilter(c -> pays AND c.usd IS NULL, costs)) AS unread_costs",
] %}
-- What weakens the count, by check and by the evaluation, model or id at fault.
SELECT check, name, count, priceable, examples, sum(count) OVER checks AS total, count() OVER checks AS names
FROM (
    WITH
        {{ grades }} AS grades,
        arrayEnumerateUniq(arrayMap(m -> ({{ slot('m') }}, m.outcome), grades)) AS nth_alike,
        arrayFilter((m, nth) -> nth = 1 AND {{ is_scored('m') }}, grades, nth_alike) AS differing
    SELECT
        finding.1 AS check, finding.2 AS name, sum(n) AS count, sumIf(n, finding.3) AS priceable,
        groupArraySorted(20)(example) AS examples
    FROM {{ cells('decision unmatched spend grader_spend notice', '', keys, grades=true, only='troubled') }}
    ARRAY JOIN arrayConcat(
        {{ each('unknown_source', "m.source = 'unknown'") }},
        {{ each('unscored_grades', "m.outcome = 'unscored'") }},
        {{ each('grader_errors', "m.outcome = 'error'") }},
        {{ each('voided_grades', "m.outcome = 'void'", 'chosen') }},
        if(kind = 'unmatched', {{ each('unmatched_grades', 'true') }}, []),
        if(hint = 'ambiguous_keys', arrayMap(_ -> ('ambiguous_keys', extract(example, '(?s).*, which these services state: (.*)'), true), grades), []),
        if(startsWith(example, 'response id') OR startsWith(example, 'a span that has not arrived'),
            {{ each('orphaned_grades', 'true') }}, []),
        arrayMap(m -> ('duplicate_grades', m.evaluation, true), arrayFilter((_, nth) -> nth > 1, grades, nth_alike)),
        arrayMap(m -> ('regraded', m.evaluation, true),
            arrayFilter((_, nth) -> nth > 1, differing, arrayEnumerateUniq(arrayMap(m -> {{ slot('m') }}, differing)))),
        arrayMap(its -> ('shared_ids', its, true), shared_ids),
        arrayMap(its -> ('unpriced', toString(its.1), toBool(its.2)), unpriced_items),
        arrayMap(its -> ('unpriced', '(added ' || its || ' costs)', false), unread_costs),
        if(kind = 'notice', [(toString(hint), '', true)], [])
    ) AS finding
    GROUP BY check, name
    UNION ALL
    SELECT 'all_grades', '', sum(n * length({{ grades }})), 0, []
    FROM {{ cells('decision unmatched', '', grades=true) }}
    UNION ALL
    SELECT 'all_calls', service, sum(calls), 0, []
    FROM {{ cells('decision spend', 'calls', ['service']) }}
    GROUP BY service
    HAVING sum(calls) > 0
    UNION ALL
    SELECT 'skipped', what || ': ' || why, 1, 0, [] FROM skipped_v1
)
WINDOW checks AS (PARTITION BY check)
ORDER BY check, count DESC, name
LIMIT 50 BY check
