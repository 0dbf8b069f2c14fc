"""What an administrator may do to the store."""
