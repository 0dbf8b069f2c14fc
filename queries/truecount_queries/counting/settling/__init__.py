"""Which instance keeps the count up to date, and the thread in which it does."""
