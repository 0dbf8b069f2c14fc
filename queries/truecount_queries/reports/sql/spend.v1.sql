{% from 'macros/filters.sql' import filtered with context %}
-- Every call and dollar once: graded (by `source`, or by any if it is empty), ungraded, or a grader's own.
WITH
    fact = 'spend' AS agents,
    if({source:String} = '', notEmpty(graded_by), has(graded_by, {source:String})) AS graded
SELECT
    sum(calls) AS all_calls,
    sum(failed_calls) AS all_failed_calls,
    sum(input_tokens) AS all_input_tokens,
    sum(output_tokens) AS all_output_tokens,
    sum(unpriced) AS unpriced_calls,
    sum(spend_usd) AS spend,
    sumIf(spend_usd, agents AND graded) AS graded_usd,
    sumIf(spend_usd, agents AND NOT graded) AS ungraded_usd,
    sumIf(spend_usd, NOT agents) AS grader_usd
FROM {{ filtered(['spend', 'grader_spend'], totals=true) }}
