{# The columns of `decisions` that the rules fill, but for its description. #}
{% set after_description = [
    'items', 'grades', 'marks', 'pays', 'outermost', 'stated_cost', 'stated_origin', 'hint', 'crashed',
    'tool_path', 'tool_error', 'tools_under', 'note', 'times', 'rests_on_sources',
    'costs', 'crashes', 'inner_costs', 'inner_places', 'agent_run',
] %}
{% set stored = ['sign', 'version', 'time', 'id', 'kind'] + dimensions | map(attribute='column') | list
    + ['labels'] + after_description %}

{% set measures = [
    'n', 'cost_usd', 'unpriced', 'with_case', 'held_calls',
    'spend_usd', 'calls', 'failed_calls', 'unpriced_calls', 'input_tokens', 'output_tokens',
    'tool_usd', 'human_usd', 'other_usd', 'crashed_runs', 'with_conversation', 'cached_input_tokens', 'cache_hits',
] %}
