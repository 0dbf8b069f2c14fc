{% from 'macros/listing.sql' import total with context %}
-- How many decisions a list has on all its pages, and what they cost.
{{ total() }}
