"""The ways in: REST, the server commands and their settings."""
