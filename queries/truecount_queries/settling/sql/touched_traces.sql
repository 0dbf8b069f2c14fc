SELECT key, count() FROM {{ work }} WHERE kind = 'record' GROUP BY key
