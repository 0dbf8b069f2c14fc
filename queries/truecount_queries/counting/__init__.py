"""Keeps the count equal to the rules applied to all raw rows: rounds, who runs them, recounts and checks."""
