{% from 'macros/facts.sql' import kinds %}
{% from 'macros/verdicts.sql' import scored, standing, verdict_columns %}
-- Finishes each drafted fact with its verdicts (R8), and whether it is a step (R11).
INSERT INTO {{ work }}
WITH {{ scored('marks') }} AS scored
SELECT * REPLACE (
    'row' AS grain,
    {% call(name, sql) verdict_columns('marks', standing('scored')) %}{{ sql }} AS {{ name }}{% endcall %}
)
FROM (SELECT * FROM {{ work }} WHERE kind IN {{ kinds }} AND grain = '')
