"""The providers' bills in the store."""
