{% from 'macros/causes.sql' import redacted %}
{% from 'macros/decisions.sql' import readable %}
-- These hide the views of the same names.
WITH
    counted_v1 AS (SELECT {{ readable(redacted('reason')) }} FROM {{ count }}),
    current_v1 AS (SELECT {{ readable(redacted('reason')) }} FROM {{ count }} FINAL WHERE sign = 1)
SELECT * FROM
