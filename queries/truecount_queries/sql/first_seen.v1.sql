{% from 'macros/filters.sql' import filtered with context %}
-- When the first decision under the filters was made.
SELECT toUnixTimestamp64Nano(minOrNull(time)) AS time_ns FROM {{ filtered(['decision']) }}
