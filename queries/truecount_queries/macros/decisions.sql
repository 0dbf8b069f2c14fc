{# A decision as users see it, from a fact at the grain 'row'. #}
{% macro decision_columns() -%}
    id, time, service, deployment, model, decision_type, difficulty, layer,
    about['run'] AS run, about['case'] AS case_id, about['trial'] AS trial,
    agent_revision, environment_revision, simulator_revision,
    mapApply((name, value) -> (substring(name, 7), value),
        mapFilter((name, _) -> startsWith(name, 'label.'), about)) AS labels,
    CAST(mapFromArrays(graded_by, arrayMap(source -> if(has(failed_by, source), 'incorrect', 'correct'), graded_by)),
        'Map(String, String)') AS verdicts,
    step_for,
    if(unpriced = 0, spend_usd, NULL) AS cost_usd,
    JSONExtractString(detail, 'cost_origin') AS cost_origin,
    calls, failed_calls, input_tokens, output_tokens,
    JSONExtractString(detail, 'response_id') AS response_id,
    JSONExtractString(detail, 'trace_id') AS trace_id,
    JSONExtractString(detail, 'span_id') AS span_id
{%- endmacro %}
