"""Answers about the SQL graders."""
