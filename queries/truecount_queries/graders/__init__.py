"""The store's side of SQL graders: what they read, what is new to them, and which of their grades count."""
