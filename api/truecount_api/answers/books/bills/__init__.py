"""The providers' bills, and how they compare with the count."""
