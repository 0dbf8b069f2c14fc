"""One running service: its settings, its start and its stop."""
