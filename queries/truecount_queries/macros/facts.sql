{# The columns of a fact. #}
{% set described = [
    'deployment', 'decision_type', 'difficulty', 'agent_revision', 'environment_revision', 'simulator_revision',
] %}
{% set dimensions = (['service', 'model', 'layer'] + described
    + ['graded_by', 'failed_by', 'step_for', 'has_steps_for', 'notes', 'hint', 'graders']) | join(', ') %}
{% set measures = [
    'n', 'unpriced', 'with_case', 'calls', 'failed_calls', 'input_tokens', 'output_tokens', 'spend_usd', 'spend_squares',
] %}
{% set kinds = "('decision', 'unmatched', 'spend', 'grader_spend')" %}
