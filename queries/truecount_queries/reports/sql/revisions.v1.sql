{% from 'macros/filters.sql' import decisions with context %}
-- When each of the agent's revisions made its first decision, and its last.
SELECT agent_revision, toUnixTimestamp64Nano(min(time)) AS first_ns, toUnixTimestamp64Nano(max(time)) AS last_ns
FROM {{ decisions() }}
GROUP BY agent_revision
