{% from 'macros/filters.sql' import cells, source_bit with context %}
{% from 'macros/headline.sql' import covered with context %}
{% import 'macros/warnings.sql' as warnings %}
-- Every call and dollar once: graded (by `source`, or by any if it is empty), ungraded, or a grader's own.
WITH
    {{ source_bit('source') }},
    kind != 'grader_spend' AS agents,
    if({source:String} = '', bitOr(graded_by, step_for) != 0, {{ covered }}) AS graded
SELECT
    {% for name in ['calls', 'failed_calls', 'input_tokens', 'output_tokens', 'unpriced_calls'] %}
    sumIf({{ name }}, in_layer) AS all_{{ name }},
    {% endfor %}
    sumIf(spend_usd, in_layer) AS spend,
    sumIf(spend_usd, in_layer AND agents AND graded) AS graded_usd,
    sumIf(spend_usd, in_layer AND agents AND NOT graded) AS ungraded_usd,
    sumIf(spend_usd, in_layer AND NOT agents) AS grader_usd,
    {{ warnings.for_warnings() }}
FROM {{ cells(warnings.kinds, 'input_tokens output_tokens unpriced_calls ' ~ warnings.measures, any_layer=true) }}
