{% from 'macros/filters.sql' import cells with context %}
{% import 'macros/warnings.sql' as warnings %}
-- What the filters select before source, layer and level narrow it. An answer's warnings are read from this.
SELECT
    {{ warnings.for_warnings() }}
FROM {{ cells(warnings.kinds, warnings.measures, any_layer=true) }}
