"""Sets the bills against the counted calls, and finds the likely cause of each gap."""
