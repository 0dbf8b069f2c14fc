-- A recent window against a reference: how late grades come, and then two queries for each window.
-- The reference is from {reference_from:String} to {reference_to:String}.
{% include 'reports/sql/delays.v1.sql' %};
{% include 'reports/sql/cases.v1.sql' %};
{% include 'reports/sql/coverage.v1.sql' %}
