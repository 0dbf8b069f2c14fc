{% from 'macros/rows.sql' import bodies, touched with context %}
SELECT DISTINCT substringIndex(sub, '@', -1) FROM ({{ bodies("('mention')", touched('identity')) }})
