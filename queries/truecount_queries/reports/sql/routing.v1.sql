-- Each lead model on each type of decision: one query for all time and one for the last week, and the others where there are cases.
-- The statistics take {margin:Float64}.
{% include 'reports/sql/evidence.v1.sql' %};
{% include 'reports/sql/volume.v1.sql' %};
{% include 'reports/sql/trials.v1.sql' %};
{% include 'reports/sql/cases.v1.sql' %};
{% include 'reports/sql/pairs.v1.sql' %}
