"""What the store keeps for finance: statements and the providers' bills."""
