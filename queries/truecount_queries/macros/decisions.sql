{% from 'macros/verdicts.sql' import names %}
{# A decision as users see it, from its row. #}
{% macro decision_columns() -%}
    id, time, service, deployment, model, decision_type, difficulty, layer, run, case_id, trial,
    agent_revision, environment_revision, simulator_revision, CAST(labels, 'Map(String, String)') AS labels,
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
    * EXCEPT (items, grades, marks, tool_error), toStartOfMonth(time) AS month,
    toDecimal256(cost_usd, 12) * abs(cost_usd) AS cost_squares,
    {% for field, name in {
        'id': 'ids', 'start': 'starts', 'form': 'forms', 'service': 'services', 'model': 'models', 'response_id': 'response_ids',
        'shared_id': 'shared', 'trace_id': 'trace_ids', 'span_id': 'span_ids', 'input_tokens': 'input_tokens', 'output_tokens': 'output_tokens',
    }.items() %}
    items.{{ field }} AS item_{{ name }},
    {% endfor %}
    grades.time AS grade_times, arrayMap(reason -> {{ reason }}, grades.reason) AS reasons
{%- endmacro %}

{# What explains one decision, but for its grades' own words. #}
{% macro details() -%}
    items.parts AS item_parts, items.price_name AS item_price_names, items.related AS item_related,
    {% for field in ['name', 'unit', 'carrier', 'logged_on', 'value', 'error', 'stated_cost', 'grader_cost'] %}
    grades.{{ field }} AS grade_{{ field }}s,
    {% endfor %}
    arraySlice(marks.finding.label, 1, length(grade_times)) AS grade_labels
{%- endmacro %}

{# Each grade's "SOURCE OUTCOME". Parsing `readings` takes long, but a pattern is matched once for each that differs. #}
{% macro gists() -%}
    {% set reading = '[[,]\\["\\w+","(\\w+)",(?:"(?:[^"\\\\]|\\\\.)*",){4}"(\\w*)",\\d+\\]' %}
    arrayResize(splitByChar(',', replaceRegexpAll(readings, $re${{ reading }}$re$, '\\1 \\2,')), length(grades.cause))
{%- endmacro %}

{# An opinion's explanation is prose, and would make a cluster of each failure. A grade with a reason keeps none. #}
{% macro is_explained(gist, explanation) -%}
    ({{ explanation }} != '' AND {{ gist }} NOT IN ('ai_judge incorrect', 'human incorrect'))
{%- endmacro %}

{% macro cluster_hash(decision_type, evaluation, cause) -%}
    sipHash64(concat({{ decision_type }}, '\0', {{ evaluation }}, '\0', {{ cause }}))
{%- endmacro %}

{# For each grade, the hash of the cluster that it puts its decision in while it stands. It is 0 unless the grade is incorrect. #}
{% macro cluster_hashes() -%}
    arrayMap((gist, evaluation, explanation, cause) -> endsWith(gist, ' incorrect') * {{ cluster_hash('toString(decision_type)', 'evaluation',
        'if(%s, explanation, cause)' % is_explained('gist', 'explanation')) }},
        {{ gists() }}, arraySlice(marks.finding.evaluation, 1, length(grades.cause)), grades.explanation, grades.cause)
{%- endmacro %}
