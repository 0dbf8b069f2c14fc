"""Pulls from a SigNoz on the same ClickHouse server."""
