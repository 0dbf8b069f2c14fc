"""Answers as text for a person to read."""
