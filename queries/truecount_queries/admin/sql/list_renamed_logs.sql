{% from 'macros/erasure.sql' import listed, touched %}
{% from 'macros/records.sql' import log_name %}
{% set first_read = [
    'agent_name', 'ai.model.id', 'ai.model.provider', 'ai.operationId', 'ai.response.id', 'ai.response.model', 'ai.toolCall.name',
    'ai.usage.cachedInputTokens', 'ai.usage.completionTokens', 'ai.usage.inputTokenDetails.cacheReadTokens',
    'ai.usage.inputTokenDetails.cacheWriteTokens', 'ai.usage.inputTokens', 'ai.usage.outputTokens', 'ai.usage.promptTokens',
    'ai.usage.tokens', 'augmentloop.cost.usd', 'augmentloop.decision.difficulty', 'augmentloop.decision.type',
    'augmentloop.grade.reason', 'augmentloop.grade.source', 'deployment.environment', 'deployment.environment.name',
    'embedding.invocation_parameters#request_model', 'embedding.model_name', 'error.type', 'gen_ai.agent.name',
    'gen_ai.cost.total_cost', 'gen_ai.evaluation.evaluator.id', 'gen_ai.evaluation.evaluator.type',
    'gen_ai.evaluation.evaluator.version', 'gen_ai.evaluation.explanation', 'gen_ai.evaluation.name',
    'gen_ai.evaluation.score.label', 'gen_ai.evaluation.score.value', 'gen_ai.evaluation.test_pass', 'gen_ai.operation.name',
    'gen_ai.provider.name', 'gen_ai.request.model', 'gen_ai.response.id', 'gen_ai.response.model', 'gen_ai.system',
    'gen_ai.tool.name', 'gen_ai.usage.cache_creation.input_tokens', 'gen_ai.usage.cache_creation_input_tokens',
    'gen_ai.usage.cache_read.input_tokens', 'gen_ai.usage.cache_read_input_tokens', 'gen_ai.usage.cache_write.input_tokens',
    'gen_ai.usage.cache_write_input_tokens', 'gen_ai.usage.completion_tokens', 'gen_ai.usage.cost', 'gen_ai.usage.cost.amount',
    'gen_ai.usage.cost.currency', 'gen_ai.usage.details.cache_creation_input_tokens',
    'gen_ai.usage.details.cache_read_input_tokens', 'gen_ai.usage.details.cache_read_tokens',
    'gen_ai.usage.details.cache_write_tokens', 'gen_ai.usage.details.cached_content_tokens', 'gen_ai.usage.details.cached_tokens',
    'gen_ai.usage.input_tokens', 'gen_ai.usage.input_tokens.cache_write', 'gen_ai.usage.input_tokens.cached',
    'gen_ai.usage.output_tokens', 'gen_ai.usage.prompt_tokens', 'litellm.cost.total', 'llm.cost.total',
    'llm.invocation_parameters#request_model', 'llm.model_name', 'llm.provider', 'llm.request.model', 'llm.request.model_name',
    'llm.request.type', 'llm.response.model', 'llm.response.model_name', 'llm.system', 'llm.token_count.completion',
    'llm.token_count.prompt', 'llm.token_count.prompt_details.cache_read', 'llm.token_count.prompt_details.cache_write',
    'llm.usage.completion_tokens', 'llm.usage.prompt_tokens', 'llm.vendor', 'metadata.usage_object#cache_read_tokens',
    'metadata.usage_object#cache_write_tokens', 'openinference.span.kind', 'opensearch.gen_ai.evaluation.evaluator.name',
    'opensearch.gen_ai.evaluation.evaluator.type', 'opensearch.gen_ai.evaluation.evaluator.version', 'operation.cost',
    'output.value#response_id', 'service.name', 'service.version', 'tool.name', 'truecount.case.id', 'truecount.grade.scope',
    'truecount.grader', 'truecount.grader.cost.usd', 'truecount.grader.id', 'truecount.key', 'truecount.layer',
    'truecount.revision.agent', 'truecount.revision.environment', 'truecount.revision.grader', 'truecount.revision.simulator',
    'truecount.run.id', 'truecount.trial',
] %}
-- The first release named a log record by the attributes that it read, its explanation too. This lists today's name for each that it listed.
INSERT INTO forgotten (erasure, trace, id)
SELECT DISTINCT {erasure:String}, if(trace_id = '', its_name, trace_id) AS unit, unit || its_name AS its_id
FROM (
    SELECT trace_id, {{ log_name() }} AS its_name, {{ log_name(kept="name IN %s OR startsWith(name, '%s')" % (first_read, dialects.LABEL_PREFIX)) }} AS old_name
    FROM raw_logs
    WHERE {{ touched }}
)
WHERE if(trace_id = '', old_name, trace_id) || old_name IN {{ listed }} AND its_id NOT IN {{ listed }}
