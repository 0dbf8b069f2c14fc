{% from 'macros/verdicts.sql' import is_scored, parsed, slot %}
{% macro distinct(key, marks) %}length(arrayDistinct(arrayMap(m -> {{ key }}, {{ marks }}))){% endmacro %}
{% set alike = '(%s, m.outcome)' % slot('m') %}
{% set counts = {
    'skipped': '(SELECT count() FROM truecount.skipped_v1)',
    'unknown_source': "sum(size * arrayCount(m -> m.source = 'unknown', grades))",
    'unpriced': 'sum(size * unpriced_items)',
    'unscored_grades': "sum(size * arrayCount(m -> m.outcome = 'unscored', grades))",
    'ambiguous_keys': "sumIf(size * length(grades), hint = 'ambiguous_keys')",
    'dropped_records': "sumIf(size, hint = 'dropped_records')",
    'dropped_attributes': "sumIf(size, hint = 'dropped_attributes')",
    'altered_by_signoz': "sumIf(size, hint = 'altered_by_signoz')",
    'unread_usage': "sumIf(size, hint = 'unread_usage')",
    'running_totals': "sumIf(size, hint = 'running_totals')",
    'estimated_usage': "sumIf(size, hint = 'estimated_usage')",
    'uncertain_cache': "sumIf(size, hint = 'uncertain_cache')",
    'impossible_times': "sumIf(size, hint = 'impossible_times')",
    'unmatched_grades': "sumIf(size * length(grades), kind = 'unmatched')",
    'grader_errors': "sum(size * arrayCount(m -> m.outcome = 'error', grades))",
    'shared_ids': 'uniqExactArray(shared_ids)',
    'regraded': 'sum(size * (%s - %s))' % (distinct(alike, 'scored'), distinct(slot('m'), 'scored')),
    'voided_grades': "sum(size * arrayCount(m -> m.outcome = 'void', marks))",
    'duplicate_grades': 'sum(size * (length(grades) - %s))' % distinct(alike, 'grades'),
} %}
{# The totals hold no single grades or calls, so this reads what /quality does. Rows that are graded alike are parsed once. #}
SELECT finding.1 AS `Check`, finding.2 AS `Severity`, finding.3 AS `Meaning`, finding.4 AS `Count`
FROM (
    WITH
        {{ parsed('readings') }} AS marks,
        arrayFilter(m -> m.place = 'own' AND m.outcome != 'void', marks) AS grades,
        arrayFilter(m -> {{ is_scored('m') }}, grades) AS scored
    SELECT arrayJoin([
        {% for check, count in counts.items() %}
        ('{{ check }}', '{{ checks[check][0] }}', '{{ checks[check][1] | replace("'", "''") }}',
            toInt64(ifNull({{ count }}, 0))){{ ',' if not loop.last }}
        {% endfor %}
    ]) AS finding
    FROM (
        WITH
            {{ period() | indent(8) }}
        SELECT
            kind, hint, readings, sum(n) AS size,
            arrayFilter((id, shared) -> pays AND shared, item_response_ids, item_shared) AS shared_ids,
            arrayCount((form, cost) -> cost IS NULL AND if(form = 'none', kind = 'decision', pays), item_forms, item_costs)
                + arrayCount(its -> pays AND its.usd IS NULL, costs) AS unpriced_items
        FROM truecount.counted_v1
        WHERE troubled AND kind NOT IN ('skipped', 'commit') AND {{ chosen() | indent(8) }}
            AND {{ in_period() }}
        GROUP BY kind, hint, readings, shared_ids, unpriced_items
        HAVING size > 0
    )
)
ORDER BY `Count` = 0, indexOf(['high', 'medium', 'low'], `Severity`), `Check`
