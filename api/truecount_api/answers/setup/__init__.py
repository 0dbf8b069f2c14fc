"""Setting up: what a config file could say, and whether the file is in force."""
