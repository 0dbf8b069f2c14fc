SELECT DISTINCT key FROM {{ work }} WHERE kind = 'record'
