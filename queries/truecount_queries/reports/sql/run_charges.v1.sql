-- One run's calls in their order, then its other costs, and what its decisions state beyond those.
WITH its_rows AS (
    SELECT
        {% for name in ['pays', 'costs', 'item_costs', 'item_origins', 'item_starts', 'item_forms', 'item_models', 'item_agents', 'item_tools',
            'item_input_tokens', 'item_output_tokens', 'item_cached_tokens', 'item_trace_ids', 'item_span_ids', 'stated_origin'] %}
        any(its.{{ name }}) AS {{ name }},
        {% endfor %}
        sum(its.spend_usd) - (arraySum(usd -> ifNull(usd, 0), item_costs) + arraySum(cost -> ifNull(cost.usd, 0), costs)) * pays AS beyond
    FROM counted_v1 AS its
    WHERE agent_run_id IN {run_ids:Array(UInt64)}
    GROUP BY version
    HAVING sum(sign) > 0
)
SELECT
    charge.1 AS time_ns, charge.2 AS kind, charge.3 AS model, charge.4 AS agent, charge.5 AS tool,
    charge.6 AS input_tokens, charge.7 AS cached_input_tokens, charge.8 AS output_tokens,
    toFloat64(charge.9) AS cost_usd, charge.10 AS cost_origin, charge.11 AS trace_id, charge.12 AS span_id
FROM its_rows
{% set charges = "'Array(Tuple(Nullable(Int64), String, String, String, String, Nullable(Int64), Nullable(Int64), Nullable(Int64), Nullable(Decimal(38, 12)), String, String, String))'" %}
ARRAY JOIN arrayConcat(
    CAST(arrayFilter((its, form) -> pays AND (form != 'none' OR its.10 != 'no_call'),
        arrayZip(item_starts, arrayMap(_ -> 'model', item_starts), item_models, item_agents, item_tools, item_input_tokens,
            item_cached_tokens, item_output_tokens, item_costs, item_origins, item_trace_ids, item_span_ids), item_forms), {{ charges }}),
    CAST(arrayMap(its -> (NULL, its.kind, '', its.agent, its.tool, NULL, NULL, NULL, its.usd, if(its.usd IS NULL, 'unknown', 'added'), its.trace_id, its.span_id),
        arrayFilter(_ -> pays, costs)), {{ charges }}),
    CAST(arrayFilter(_ -> beyond != 0, [(NULL, 'model', '', '', '', NULL, NULL, NULL, beyond, stated_origin, '', '')]), {{ charges }})
) AS charge
ORDER BY time_ns NULLS LAST, kind, tool, span_id
LIMIT {limit:UInt64}
