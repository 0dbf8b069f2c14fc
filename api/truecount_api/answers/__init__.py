"""The functions that answer requests. REST and MCP call them through the table in endpoints.py."""
