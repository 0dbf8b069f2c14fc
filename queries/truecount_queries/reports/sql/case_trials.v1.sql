{% from 'macros/trials.sql' import by_case with context %}
-- Each case's scored trials, and the passes among them.
SELECT case_id, scored_trials AS trials, passes
FROM {{ by_case() }}
LIMIT {limit:UInt64}
