{% from 'macros/verdicts.sql' import names %}
{# A decision as users see it, from its row. #}
{% macro decision_columns() -%}
    id, time, service, deployment, model, decision_type, difficulty, layer, run, case_id, trial,
    {{ revisions | join(', ') }}, CAST(labels, 'Map(String, String)') AS labels,
    mapSort(mapFromArrays({{ names('graded_by') }},
        arrayMap(place -> if(bitTest(failed_by, place), 'incorrect', 'correct'), bitPositionsToArray(graded_by)))) AS verdicts,
    arraySort({{ names('its.step_for') }}) AS step_for,
    if(unpriced = 0, its.cost_usd, NULL) AS cost_usd,
    CAST(multiIf(length(item_forms) = 1, item_origins[1], stated_origin != '', stated_origin, unpriced = 0, 'sum_of_calls', 'unknown'),
        'String') AS cost_origin,
    toInt64(arrayCount(form -> form IN ('call', 'cache_hit'), item_forms)) AS calls,
    toInt64(arrayCount(form -> form = 'failed', item_forms)) AS failed_calls,
    arraySum(tokens -> ifNull(tokens, 0), item_input_tokens) AS input_tokens,
    arraySum(tokens -> ifNull(tokens, 0), item_output_tokens) AS output_tokens,
    if(length(item_forms) = 1, item_response_ids[1], '') AS response_id,
    item_trace_ids[1] AS trace_id,
    item_span_ids[1] AS span_id
{%- endmacro %}

{# The columns of the table that a reader may see. A view reads a list's fields apart only if it names them. #}
{% macro readable(reason) -%}
    * EXCEPT (items, grades, marks, tool_error, agent_run), toStartOfMonth(time) AS month,
    toDecimal256(cost_usd, 12) * abs(cost_usd) AS cost_squares,
    {% for field, name in {
        'id': 'ids', 'start': 'starts', 'form': 'forms', 'service': 'services', 'model': 'models', 'response_id': 'response_ids',
        'shared_id': 'shared', 'trace_id': 'trace_ids', 'span_id': 'span_ids', 'input_tokens': 'input_tokens', 'output_tokens': 'output_tokens',
        'cached_tokens': 'cached_tokens', 'agent': 'agents', 'tool': 'tools', 'parts': 'parts', 'price_name': 'price_names',
    }.items() %}
    items.{{ field }} AS item_{{ name }},
    {% endfor %}
    {% for field in ['id', 'start', 'agent', 'key', 'conversation', 'tool_path', 'trace_id'] %}
    agent_run.{{ field }} AS agent_run_{{ field }},
    {% endfor %}
    version AS row_hash, costs.usd AS other_costs,
    grades.time AS grade_times, arrayMap(reason -> {{ reason }}, grades.reason) AS reasons
{%- endmacro %}
