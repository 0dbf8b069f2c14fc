"""The decisions behind the counts."""
