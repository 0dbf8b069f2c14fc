"""How rows get into the raw tables, from a receiver or from SigNoz."""
