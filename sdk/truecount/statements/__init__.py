"""A statement in words and tables. The command line and the exports both show these."""
