{% from 'macros/candidates.sql' import ids_in_cluster with context %}
{% from 'macros/listing.sql' import total with context %}
-- How many decisions a cluster's list has on all its pages, and what they cost. It reads every decision of the period.
WITH in_cluster AS {{ ids_in_cluster() }}
{{ total('id IN in_cluster') }}
