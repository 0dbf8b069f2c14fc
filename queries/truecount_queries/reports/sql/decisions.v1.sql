{% from 'macros/listing.sql' import page with context %}
-- One page of decisions, latest first: those with a verdict from `source`, or all if it is empty.
{{ page() }}
