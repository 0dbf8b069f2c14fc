"""Verdicts that rest on the statistics: comparisons, the gate, routing, cascades, judges and drift."""
