{% from 'books/statements/sql/hashes.sql' import label_hash %}
{% macro listed(what) -%}
    (SELECT hash FROM {{ database }}.statement_erasures WHERE erasure = {erasure:String} AND what = '{{ what }}')
{%- endmacro %}

{# Whether a label went with an erasure's calls, so that the count no longer has it. #}
{% macro is_erased(key, value) -%}
{{ label_hash(key, value) }} IN (
    SELECT hash FROM {{ listed('label') }}
    WHERE hash NOT IN (
        SELECT {{ label_hash("'label.' || its_key", 'its_value') }} AS hash
        FROM {{ database }}.decisions
        ARRAY JOIN mapKeys(labels) AS its_key, mapValues(labels) AS its_value
        WHERE hash IN {{ listed('label') }}
        GROUP BY hash
        HAVING sum(sign) > 0
    )
)
{%- endmacro %}
-- Which of these labels an erasure has taken.
SELECT DISTINCT label.1 AS field, label.2 AS value
FROM (SELECT arrayJoin(arrayZip({fields:Array(String)}, {values:Array(String)})) AS label)
WHERE {{ is_erased('label.1', 'label.2') }}
