-- Why the cost per correct changed: for each period its headline, a look at every key if none is given, and its slices.
-- The baseline is from {baseline_from:String} to {baseline_to:String}, and the candidate from {candidate_from:String} to {candidate_to:String}.
{% include 'reports/sql/period.v1.sql' %};
{% include 'reports/sql/cases.v1.sql' %};
{% include 'reports/sql/keys.v1.sql' %};
{% include 'reports/sql/slices.v1.sql' %};
{% include 'reports/sql/delays.v1.sql' %}
