-- Fails a run whose last answer is not valid JSON. Valid JSON may still be wrong, so it gets no grade.
-- The answer must be recorded in an attribute of the call's span. A run without one is left alone.
WITH
    toIntervalHour(1) AS longest_run,
    mapConcat(content, attributes) AS stated,
    JSONExtractArrayRaw(stated['gen_ai.output.messages'], -1, 'parts') AS parts,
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
                JSONExtractString(stated['langfuse.observation.output'], 'content'),
                JSONExtractString(stated['gcp.vertex.agent.llm_response'], 'content', 'parts', -1, 'text')
            ]) AS answer
        FROM all_spans
        WHERE time >= {since} AND time < {until} + longest_run AND answer != ''
    )
SELECT
    trace_id, span_id, 'episode' AS scope, 'not valid JSON' AS reason,
    -- NULL takes back a failure, if what looked like the last answer was not.
    if((trace_id, last_span_id) IN (SELECT trace_id, last_span_id FROM answers WHERE NOT isValidJSON(answer)), 'fail', NULL) AS label
FROM runs_v1
WHERE time >= {since} AND time < {until}  -- add AND agent = '...' if only some agents answer in JSON
