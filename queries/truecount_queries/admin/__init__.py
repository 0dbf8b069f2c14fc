"""What is done to a store besides counting: expiry, erasure, backup and restoring."""
