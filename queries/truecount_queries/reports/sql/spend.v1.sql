{% from 'macros/filters.sql' import cells, source_bit with context %}
{% from 'macros/headline.sql' import covered with context %}
{% import 'macros/warnings.sql' as warnings %}
{% set added = [] %}
{% for kind in cost_kinds if kind != 'model' %}{% set _ = added.append(kind ~ '_usd') %}{% endfor %}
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
    sumIf(unpriced_calls, in_layer AND agents AND graded) AS graded_unpriced,
    sumIf(unpriced_calls, in_layer AND agents AND NOT graded) AS ungraded_unpriced,
    sumIf(unpriced_calls, in_layer AND NOT agents) AS grader_unpriced,
    {% for name in added %}
    sumIf({{ name }}, in_layer) AS all_{{ name }},
    {% endfor %}
    spend - all_{{ added | join(' - all_') }} AS all_model_usd,
    {{ warnings.for_warnings() }}
FROM {{ cells(warnings.kinds, added | join(' ') ~ ' input_tokens output_tokens unpriced_calls ' ~ warnings.measures, any_layer=true) }}
