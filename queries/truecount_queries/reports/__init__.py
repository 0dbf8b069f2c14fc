"""The versioned queries, and the other ways in which the count is read."""
