"""Talks to ClickHouse, embedded or on a server."""
