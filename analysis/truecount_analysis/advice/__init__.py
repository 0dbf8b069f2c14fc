"""The verdicts that rest on those statistics: comparisons, the gate, routing, cascades, judges and drift."""
