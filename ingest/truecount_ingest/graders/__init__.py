"""Runs the SQL graders, whose rows become grades."""
