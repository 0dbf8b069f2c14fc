"""The service over HTTP: REST, MCP, tokens, errors and health checks."""
