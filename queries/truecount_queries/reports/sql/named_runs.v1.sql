-- The runs that have a trace id, a key or a conversation: the latest first.
SELECT agent_run_id AS run_id, count() OVER () AS total
FROM counted_v1
WHERE pays AND agent_run_id != 0 AND {name:String} != '' AND (
    has([agent_run_key, agent_run_conversation, conversation], {name:String})
    OR (length({name:String}) = 32 AND (agent_run_trace_id = lower({name:String}) OR has(item_trace_ids, lower({name:String})))))
GROUP BY run_id
HAVING sum(sign) > 0
ORDER BY max(agent_run_start) DESC, run_id
LIMIT {limit:UInt64}
