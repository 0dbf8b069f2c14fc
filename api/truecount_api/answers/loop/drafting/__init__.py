"""Turns one failure's conversation into a case file."""
