"""A practice world with a known answer key: drivers answer questions about a seeded road map."""
