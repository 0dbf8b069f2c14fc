"""Reads what providers give as a bill. `reading.read` is the way in."""
