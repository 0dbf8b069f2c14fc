"""Statements: a period's figures as they were reported, and what has changed since."""
