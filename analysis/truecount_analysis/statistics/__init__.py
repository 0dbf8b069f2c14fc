"""Intervals and tests, from sums that the store makes."""
