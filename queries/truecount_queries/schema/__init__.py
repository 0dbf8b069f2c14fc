"""The tables, their migrations and the public views."""
