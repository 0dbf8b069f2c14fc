"""Copies from the tables of a SigNoz on the same server, which are only ever read."""
