{% from 'macros/drafts.sql' import after_description %}
-- Holds a round's drafts, as the rules give them, on their way into the count.
CREATE TABLE {{ scratch }} ENGINE = Memory EMPTY AS
SELECT sign, version, toInt64(0) AS time_ns, id, kind, map('', '') AS about, {{ after_description | join(', ') }}
FROM decisions
