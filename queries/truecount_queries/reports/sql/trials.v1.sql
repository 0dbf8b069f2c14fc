{% from 'macros/trials.sql' import by_case with context %}
-- How many cases had so many trials, and so many passes among them.
SELECT
    scored_trials AS trials, passes, count() AS cases, groupArraySorted(100)(case_id) AS examples,
    sum(its_errors) AS errors, sum(its_ungraded) AS ungraded, sum(its_crashes) AS crashes, sum(its_mixed) AS mixed,
    sum(its_unnumbered) AS unnumbered
FROM {{ by_case() }}
GROUP BY trials, passes
