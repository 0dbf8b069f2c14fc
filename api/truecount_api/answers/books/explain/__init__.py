"""Why the cost per correct decision differs between two periods."""
