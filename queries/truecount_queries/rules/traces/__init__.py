"""What each trace shows: its calls, where its grades point, and what its ids are."""
