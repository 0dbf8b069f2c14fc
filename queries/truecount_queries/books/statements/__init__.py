"""Statements in the store: freezing one, comparing it with the count, and erasing from it."""
