{% from 'macros/rows.sql' import rows, touched with context %}
{% from 'macros/facts.sql' import described, dimensions, measures %}
{% from 'macros/shapes.sql' import mark %}
{% from 'macros/verdicts.sql' import scored, standing, verdict_columns %}
-- Each stale subject's facts, of which it has up to three:
--   its `grades`, as a decision or as unmatched;
--   its own `cost`, so that each dollar is in one row, whatever decisions hold it;
--   the `grading` cost that its grades state.
INSERT INTO {{ work }} (kind, grain, time, key, sub, body, about, marks, {{ dimensions }}, {{ measures | join(', ') }})
WITH
    relatives AS (
        SELECT
            relative.key AS key,
            arraySort(groupUniqArrayArray(arrayMap(
                (m, place) -> (place, m.1, m.2, m.3, '', '', '', ''),
                other.verdicts, arrayWithConstant(length(other.verdicts), relative.place)))) AS related_marks,
            countIf(relative.place = 'above') AS holders,
            -- R12: the largest episode describes the spend. One with only voided grades describes nothing.
            argMinIf((other.key, other.r.start, other.r.service, other.r.model, other.r.about),
                (-other.r.size, other.r.start, other.key), relative.place = 'above' AND other.tells) AS outermost
        FROM (SELECT key, sub, body AS place FROM {{ work }} WHERE kind = 'relative') AS relative
        JOIN (
            SELECT key, r, arrayExists(m -> m.outcome != 'void', r.marks) AS tells,
                arrayDistinct(arrayMap(m -> (m.source, m.evaluation, m.grader), {{ scored('r.marks') }})) AS verdicts
            FROM {{ rows('subject', "SELECT sub FROM " ~ work ~ " WHERE kind = 'relative'",
                'start service model about size marks') }}
        ) AS other ON other.key = relative.sub
        GROUP BY relative.key
    ),
    parts AS (
        SELECT
            key, r, holders, outermost, part,
            part = 'cost' AND outermost.1 != '' AS held,
            multiIf(
                part = 'grades', if(r.role = 'agents', 'decision', 'unmatched'),
                part = 'cost' AND r.role = 'agents', 'spend', 'grader_spend') AS fact,
            CAST(multiIf(
                fact = 'decision', arrayConcat(r.marks, related_marks),
                fact = 'unmatched', arrayMap(
                    m -> (m.1, m.2, m.3, m.4, m.5, m.6, m.7, if(m.note = 'void', 'void', 'unmatched')), r.marks),
                -- Spend is graded by whatever grades a decision that holds it.
                fact = 'spend', arrayDistinct(arrayMap(m -> ('own', m.2, m.3, m.4, 'graded', '', '', ''),
                    arrayConcat({{ scored('r.marks') }}, arrayFilter(m -> m.1 = 'above', related_marks)))),
                []), 'Array({{ mark }})') AS its_marks
        FROM {{ rows('subject', touched('subject', 'stale')) }} AS subject
        LEFT JOIN relatives USING (key)
        ARRAY JOIN arrayFilter((_, has_it) -> has_it, ['grades', 'cost', 'grading'], [
            notEmpty(r.marks),
            r.role != 'unmatched' AND (r.size = 1 OR (holders = 0 AND ifNull(r.own_cost, 0) > 0)),
            r.grader_cost > 0
        ]) AS part
    )
SELECT kind, grain, time, key, sub, body, about, marks, {{ dimensions }}, {{ measures | join(', ') }}
FROM (
    WITH
        if(held, outermost.5, r.about) AS description,
        {{ scored('its_marks') }} AS scored_marks,
        {{ standing('scored_marks') }} AS standing_marks,
        fact = 'decision' OR (part = 'cost' AND r.size = 1) AS has_calls,
        multiIf(fact = 'decision', r.cost, part = 'cost', r.own_cost, part = 'grading', r.grader_cost, NULL) AS amount
    SELECT
        fact AS kind,
        'row' AS grain,
        fromUnixTimestamp64Nano(if(held, outermost.2, r.start), 'UTC') AS time,
        key,
        part AS sub,
        toJSONString(mapFilter((_, value) -> value != '', if(part = 'grades',
            map('response_id', r.response_id, 'trace_id', r.trace_id, 'span_id', r.span_id,
                'cost_origin', r.cost_origin, 'named', r.named),
            map('decision', if(held, outermost.1, ''), 'shared_id', if(r.shared_id, r.response_id, ''),
                'model', if(amount IS NULL, r.model, ''))))) AS body,
        if(held, outermost.3, r.service) AS service,
        if(held, outermost.4, r.model) AS model,
        if(description['layer'] = '', 'online', description['layer']) AS layer,
        {% for name in described %}
        description['{{ name }}'] AS {{ name }},
        {% endfor %}
        mapFilter((name, _) -> name IN ('run', 'case', 'trial') OR startsWith(name, 'label.'), description) AS about,
        its_marks AS marks,
        {% call(name, sql) verdict_columns('its_marks', 'standing_marks') %}{{ sql }} AS {{ name }}{% endcall %},
        multiIf(fact = 'decision', r.hint, fact = 'spend' AND holders > 1, 'in_several', '') AS hint,
        1 AS n,
        amount IS NULL AND (fact = 'decision' OR (part = 'cost' AND r.calls > 0)) AS unpriced,
        fact = 'decision' AND description['case'] != '' AS with_case,
        if(has_calls, r.calls, 0) AS calls,
        if(has_calls, r.failed_calls, 0) AS failed_calls,
        if(has_calls, ifNull(r.input_tokens, 0), 0) AS input_tokens,
        if(has_calls, ifNull(r.output_tokens, 0), 0) AS output_tokens,
        ifNull(amount, 0) AS spend_usd
    FROM parts
)
