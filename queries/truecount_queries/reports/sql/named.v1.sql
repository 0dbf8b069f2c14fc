-- The decisions that a key or a conversation names, or that hold any of `spans`: the largest first, then the latest.
SELECT id, count() OVER () AS total
FROM decisions
WHERE kind = 'decision' AND if(empty({spans:Array(String)}),
    conversation = {name:String} OR has(grades.stated_key, {name:String}),
    arrayExists((trace, span) -> trace || span IN {spans:Array(String)}, items.trace_id, items.span_id))
GROUP BY id
HAVING sum(sign) > 0
ORDER BY max(length(items.id)) DESC, max(time) DESC, id
LIMIT {limit:UInt64}
