{% from 'macros/verdicts.sql' import slot %}
{% macro distinct(key, marks) %}length(arrayDistinct(arrayMap(m -> {{ key }}, {{ marks }}))){% endmacro %}
{% set alike = '(%s, m.outcome)' % slot('m') %}
{% set counts = {
    'skipped': '(SELECT count() FROM truecount.skipped_v1)',
    'unknown_source': "sum(arrayCount(m -> m.source = 'unknown', grades))",
    'unpriced': "countIf(unpriced > 0 AND (fact != 'decision' OR calls = 0))",
    'unscored_grades': "sum(arrayCount(m -> m.outcome = 'unscored', grades))",
    'unmatched_grades': "sumIf(length(grades), fact = 'unmatched')",
    'grader_errors': "sum(arrayCount(m -> m.outcome = 'error', grades))",
    'shared_ids': "uniqExactIf(shared_id, shared_id != '')",
    'regraded': 'sum(%s - %s)' % (distinct(alike, 'scored'), distinct(slot('m'), 'scored')),
    'voided_grades': "sum(arrayCount(m -> m.outcome = 'void', marks))",
    'duplicate_grades': 'sum(length(grades) - %s)' % distinct(alike, 'grades'),
} %}
{# Only single rows hold grades, so this reads every row of the period. #}
SELECT finding.1 AS `Check`, finding.2 AS `Severity`, finding.3 AS `Meaning`, finding.4 AS `Count`
FROM (
    WITH
        arrayFilter(m -> m.place = 'own' AND m.outcome NOT IN ('void', 'graded'), marks) AS grades,
        arrayFilter(m -> m.outcome IN ('correct', 'incorrect'), grades) AS scored,
        JSONExtractString(detail, 'shared_id') AS shared_id
    SELECT arrayJoin([
        {% for check, count in counts.items() %}
        ('{{ check }}', '{{ checks[check][0] }}', '{{ checks[check][1] | replace("'", "''") }}',
            toInt64(ifNull({{ count }}, 0))){{ ',' if not loop.last }}
        {% endfor %}
    ]) AS finding
    FROM {{ facts() }}
    WHERE {{ chosen() }}
        AND grain = 'row' AND time >= fromUnixTimestamp64Milli(toInt64($start_timestamp_ms), 'UTC')
        AND time < fromUnixTimestamp64Milli(toInt64($end_timestamp_ms), 'UTC')
)
ORDER BY `Count` = 0, indexOf(['high', 'medium', 'low'], `Severity`), `Check`
