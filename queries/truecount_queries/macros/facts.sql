{# The columns of a fact. #}
{% set described = [
    'deployment', 'decision_type', 'difficulty', 'agent_revision', 'environment_revision', 'simulator_revision',
] %}
{% set in_totals = ['layer', 'graded_by', 'failed_by', 'step_for', 'has_steps_for', 'notes', 'hint'] %}
{% set not_in_totals = ['service', 'model'] + described + ['graders'] %}
{% set dimensions = (in_totals + not_in_totals) | join(', ') %}
{% set measures = [
    'n', 'unpriced', 'with_case', 'calls', 'failed_calls', 'input_tokens', 'output_tokens', 'spend_usd', 'spend_squares',
] %}
{% set kinds = "('decision', 'unmatched', 'spend', 'grader_spend')" %}

{# Some facts, each once for every cell that sums it. `rest` are further columns. #}
{% macro in_cells(facts, rest) -%}
    SELECT
        kind, tier.1 AS its_grain, toDateTime64(tier.2, 9, 'UTC') AS bucket, tier.3 AS cell,
        {{ in_totals | join(', ') }},
        {% for name in not_in_totals %}
        if(its_grain = 'total', {{ '[]' if name == 'graders' else "''" }}, fact.{{ name }}) AS {{ name }},
        {% endfor %}
        {{ rest }}
    FROM (
        SELECT *, toDateTime(toStartOfMonth(time), 'UTC') AS month,
            hex(sipHash128(toString(({{ in_totals | join(', ') }})))) AS total,
            hex(sipHash128(total, toString(({{ not_in_totals | join(', ') }})))) AS described
        FROM {{ facts }}
        WHERE grain = 'row'
    ) AS fact
    ARRAY JOIN [('hour', toStartOfHour(time), described), ('day', toStartOfDay(time), described),
        ('month', month, described), ('total', month, total)] AS tier
{%- endmacro %}
