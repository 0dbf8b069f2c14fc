{% from 'macros/content.sql' import as_text, content_of, plain_name, readable %}
{% from 'macros/records.sql' import is_grade, is_named_after_tool, may_count %}
{% macro wanted(map) -%}
    mapFilter((name, value) -> if(
        startsWith(value, '{'), length(value) <= 32768 AND match(value, {in_json:String}),
        length(value) <= 200 AND (match(name, {of_name:String}) OR match(value, {of_value:String}))), {{ as_text(map) }})
{%- endmacro %}
{% set calls = carriers('input_tokens', 'usage_object', 'stated_cost', 'reported_cost') %}
{% set stored_content = "map('', '')" if signal == 'signoz' else 'content' %}
-- Rows in the fields of `Sampled`.
WITH mapConcat({{ wanted('attributes_string') }}, {{ wanted('attributes_number') }}) AS stated
SELECT
{% if signal == 'logs' %}
    if(trace_id = '', toString(cityHash64(timestamp, stated)), trace_id), 'log ' || toString(rowNumberInAllBlocks()), span_id,
    resources_string['service.name'], '', intDiv(timestamp, 1000000000),
{% else %}
    toString(trace_id), span_id, parent_span_id, resources_string['service.name'], {{ plain_name('stored.name') }},
    intDiv(toUnixTimestamp64Nano(timestamp), 1000000000),
{% endif %}
    toBool(hasAny({{ calls }}, CAST(arrayConcat(mapKeys(attributes_string), mapKeys(attributes_number), mapKeys({{ stored_content }})), 'Array(String)'))) AS is_call,
    {{ readable('stated') }},
    mapConcat({{ content_of('stated') }}, {{ wanted(stored_content) }}),
    {{ wanted('resources_string') }}
{% if signal == 'spans' %}
    , toBool(status_code = 2),
    arrayFirst(its -> its != '', [{% for name in attribute_names('tool') %}attributes_string['{{ name }}'], {% endfor %}
        if({{ is_named_after_tool() }}, {{ plain_name('stored.name') }}, '')]),
    -- These are the answers that the ready-made `valid_json` reads.
    multiIf((arrayFirst(its -> its != '', [
        JSONExtractString(content['gen_ai.output.messages'], -1, 'parts', -1, 'content'),
        JSONExtractString(content['langfuse.observation.output'], 'content'),
        JSONExtractString(content['gcp.vertex.agent.llm_response'], 'content', 'parts', -1, 'text'),
        content['llm.output_messages.0.message.content'], content['gen_ai.completion.0.content'], content['ai.response.text'],
        content['llm.output_messages.0.message.contents.0.message_content.text']
    ]) AS answer) = '' OR NOT is_call, '', match(answer, '^\\s*([{[]|```json)'), 'json', 'text')
{% endif %}
{% if signal == 'signoz' %}
FROM (
    SELECT trace_id, span_id, parent_span_id, name, timestamp, attributes_string, attributes_number, resources_string
    FROM {{ signoz_tables.spans }}
    WHERE ts_bucket_start >= toUnixTimestamp(now() - toIntervalDay({days:UInt32}))
        AND arrayExists(its -> match(its, {of_name:String}), arrayConcat(mapKeys(attributes_string), mapKeys(attributes_number)))
    LIMIT 20 BY name
    LIMIT {rows:UInt64}
) AS stored
SETTINGS max_rows_to_read = 5000000, read_overflow_mode = 'break', max_result_bytes = 8000000, result_overflow_mode = 'break'
{% else %}
FROM (
    SELECT * FROM raw_{{ signal }}
    WHERE (writer, seq) IN {batches:Array(Tuple(String, UInt64))}
        {{ 'AND %s AND NOT %s' % (may_count(), is_grade()) if signal == 'logs' }}
    LIMIT {rows:UInt64}
) AS stored
SETTINGS max_block_size = 1024, max_result_bytes = 64000000, result_overflow_mode = 'break'
{% endif %}
