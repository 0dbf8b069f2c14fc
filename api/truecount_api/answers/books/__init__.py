"""Closing the books: statements, why the figure moved, and the providers' bills."""
