{% from 'macros/erasure.sql' import touched %}
-- A pull that was cut short copied rows without noting them, and would copy them again.
INSERT INTO pulled (trace_id, digest)
SELECT trace_id, digest FROM raw_{{ signal }}
WHERE digest != 0 AND {{ touched }} AND (writer, seq) IN (SELECT writer, seq FROM inbox)
    AND (trace_id, digest) NOT IN (SELECT trace_id, digest FROM pulled
        WHERE trace_id = '' OR trace_id IN (SELECT trace FROM forgotten WHERE erasure = {erasure:String}))
