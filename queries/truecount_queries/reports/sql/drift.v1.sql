-- A recent window against a reference: how late grades come, and then one query for each window, or two where it has cases.
-- The reference is from {reference_from:String} to {reference_to:String}.
{% include 'reports/sql/delays.v1.sql' %};
{% include 'reports/sql/evidence.v1.sql' %};
{% include 'reports/sql/cases.v1.sql' %}
