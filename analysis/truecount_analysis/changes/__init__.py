"""Why the cost per correct decision changed between two periods."""
