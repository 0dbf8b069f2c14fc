{% from 'macros/rows.sql' import bodies with context %}
{% set wanted %}SELECT key FROM {{ work }} WHERE kind = 'wanted' AND sub = {ticket:String}{% endset %}
-- R1: of the copies of a record, the one whose name sorts last stands.
SELECT kind, key, if(kind = 'record', substringIndex(sub, '@', 1), sub) AS name, argMax(json, sub)
FROM ({{ bodies('{kinds:Array(String)}', wanted) }})
GROUP BY kind, key, name
