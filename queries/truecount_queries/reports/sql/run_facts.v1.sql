{% from 'macros/filters.sql' import conditions, regraded with context %}
{% import 'macros/spend.sql' as spend with context %}
{% set wanted = 'agent_run_id IN {run_ids:Array(UInt64)}' %}
{% set described = ['deployment', 'layer', 'run', 'case_id', 'conversation'] %}
{% set facts = ['agent', 'key', 'conversation', 'tool_path', 'trace_id'] %}
{% set measures = spend.counts + ['spend_usd', 'crashed_runs'] %}
-- What some runs are and cost, each as a whole. `selected_usd` is the part of that which passes the filters.
SELECT *
FROM (
    SELECT
        agent_run_id AS run_id, min(agent_run_start) AS time_ns,
        {% for name in described + ['labels'] %}
        argMin({{ name }}, turn) AS its_{{ name }},
        {% endfor %}
        argMin(item_services[indexOf(item_starts, agent_run_start)], turn) AS its_service,
        argMin(item_trace_ids[indexOf(item_starts, agent_run_start)], turn) AS first_trace_id,
        {% for name in facts %}
        max(agent_run_{{ name }}) AS own_{{ name }},
        {% endfor %}
        arraySort(groupUniqArrayArray(arrayFilter(model -> model != '', item_models))) AS models,
        {% for name in measures %}
        sum({{ name }}) AS all_{{ name }},
        {% endfor %}
        -- A decision with no calls may have an unknown cost, and yet has no unpriced call.
        all_unpriced_calls > 0 OR max(has(item_costs, NULL)) AS is_partial,
        max(looped) AS has_looped,
        groupBitOr(bitOr(graded_by, step_for)) AS sources,
        arraySort(groupUniqArrayIf(id, kind = 'decision' OR graded_by != 0)) AS decision_ids
    FROM {% call(_) regraded(false) %}

        SELECT
            {% for name in described + ['labels', 'id', 'kind', 'pays', 'looped', 'graded_by', 'failed_by', 'step_for', 'has_steps_for', 'notes',
                'readings', 'item_models', 'item_services', 'item_starts', 'item_trace_ids', 'item_costs', 'agent_run_id', 'agent_run_start'] %}
            any(its.{{ name }}) AS {{ name }},
            {% endfor %}
            {% for name in facts %}
            any(its.agent_run_{{ name }}) AS agent_run_{{ name }},
            {% endfor %}
            {% for name in measures %}
            sum(its.{{ name }}) AS {{ name }},
            {% endfor %}
            {{ 'any(its.reasons) AS reasons,' if uses('reason', 'by.reason') }}
            (NOT (pays AND has(item_starts, agent_run_start)), version) AS turn
        FROM counted_v1 AS its
        WHERE its.{{ wanted }}
        GROUP BY version
        HAVING sum(sign) > 0
    {% endcall %}

    GROUP BY run_id
) AS whole
LEFT JOIN (
    SELECT agent_run_id AS run_id, sum(spend_usd) AS selected_usd
    FROM {{ spend.rows() }}
    WHERE {{ wanted }}
{{ conditions() }}
    GROUP BY run_id
) AS part USING run_id
