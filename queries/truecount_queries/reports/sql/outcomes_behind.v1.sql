{% from 'macros/filters.sql' import conditions with context %}
{% from 'macros/verdicts.sql' import bit %}
-- By how many seconds the latest real outcome is older than the latest work, as it is between two imports.
WITH
    max(toUnixTimestamp64Nano(time)) AS worked,
    maxIf(arrayMax(grade_times), bitTest(graded_by, {{ bit("'reality'") }})) AS graded
SELECT if(graded = 0, 0, intDiv(greatest(worked - graded, 0), 1000000000)) AS seconds
FROM counted_v1
WHERE kind IN ('decision', 'spend')
{{ conditions() }}
