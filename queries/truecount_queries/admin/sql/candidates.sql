{% from 'macros/records.sql' import attributes, is_grade, known, log_name, log_record, tidy %}
INSERT INTO {{ plan }} (what, trace, id)
-- Every trace in which the value stands anywhere. Each is then read, to see what it describes.
SELECT DISTINCT 'candidate', '', key
FROM settled
WHERE kind = 'record' AND grain = ''
    AND if({field:String} = 'trace', key = {value:String}, position(body, ':' || toJSONString({value:String})) > 0)
UNION ALL
SELECT DISTINCT 'described', '', key
FROM settled FINAL
WHERE kind IN ('decision', 'spend') AND grain = 'row' AND about[{field:String}] = {value:String}
UNION ALL
-- Log records that are no grades have no record in the count.
SELECT DISTINCT 'log', if(trace_id = '', name, trace_id) AS its_trace, its_trace || name
FROM (
    SELECT trace_id, {{ log_name(log_record()) }} AS name
    FROM raw_logs
    WHERE NOT {{ is_grade() }} AND if({field:String} = 'trace', trace_id = {value:String},
        mapExists((its_name, its_value) -> its_name IN {names:Array(String)} AND its_value = {value:String},
            mapConcat({{ attributes() }}, {{ tidy(known('resources_string')) }})))
)
