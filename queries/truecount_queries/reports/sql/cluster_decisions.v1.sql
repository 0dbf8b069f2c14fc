{% from 'macros/candidates.sql' import ids_in_cluster with context %}
{% from 'macros/listing.sql' import page with context %}
-- One page of a cluster's decisions, or of those that could have joined it. It reads every decision of the period.
WITH in_cluster AS {{ ids_in_cluster() }}
{{ page('id IN in_cluster') }}
