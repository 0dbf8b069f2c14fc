"""Puts our dashboards and alert rules into a SigNoz."""
