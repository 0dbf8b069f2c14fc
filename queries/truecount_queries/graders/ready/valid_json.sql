-- Fails a run whose last answer is not valid JSON. Valid JSON may still be wrong, so it gets no grade.
-- The answer must be recorded on the call's span, or in its events or logs. A run without one is left alone.
WITH
    toIntervalHour(1) AS longest_run,
    recorded AS (
        SELECT
            trace_id, span_id, '' AS body,
            mapConcat(content, attributes, JSONExtract(
                arrayLast(event -> JSONExtractString(event, 'name') IN ('gen_ai.choice', 'gen_ai.client.inference.operation.details'), events),
                'attributeMap', 'Map(String, String)')) AS stated
        FROM all_spans
        WHERE time >= {since} AND time < {until} + longest_run
        UNION ALL
        SELECT trace_id, span_id, body, mapConcat(content, attributes)
        FROM all_logs
        WHERE time >= toStartOfMinute({since}) AND time < {until} + longest_run AND span_id != ''
    ),
    JSONExtractArrayRaw(stated['gen_ai.output.messages'], -1, 'parts') AS parts,
    stated['langfuse.observation.output'] AS langfuse,
    answers AS (
        SELECT
            trace_id, span_id AS last_span_id,
            arrayFirst(text -> text != '', [
                arrayStringConcat(arrayMap(part -> JSONExtractString(part, 'content'),
                    arrayFilter(part -> JSONExtractString(part, 'type') = 'text', parts))),
                stated['llm.output_messages.0.message.content'],
                stated['llm.output_messages.0.message.contents.0.message_content.text'],
                stated['gen_ai.completion.0.content'],
                stated['ai.response.text'],
                JSONExtractString(stated['gen_ai.completion'], 'generations', 1, 1, 'text'),
                if(JSONExtractString(langfuse, 'role') = 'assistant', JSONExtractString(langfuse, 'content'), ''),
                JSONExtractString(stated['message'], -1, 'text'),
                if(JSONHas(body, 'finish_reason'), JSONExtractString(body, 'message', 'content'), ''),
                JSONExtractString(stated['gcp.vertex.agent.llm_response'], 'content', 'parts', -1, 'text')
            ]) AS answer
        FROM recorded
        WHERE answer != ''
    )
SELECT
    trace_id, span_id, 'episode' AS scope, 'not valid JSON' AS reason,
    -- NULL takes back a failure, if what looked like the last answer was not.
    if((trace_id, last_span_id) IN (SELECT trace_id, last_span_id FROM answers WHERE NOT isValidJSON(answer)), 'fail', NULL) AS label
FROM runs_v1
WHERE time >= {since} AND time < {until}  -- add AND agent = '...' if only some agents answer in JSON
