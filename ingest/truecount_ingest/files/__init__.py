"""Readers of the files that people upload: outcomes and prices."""
