"""What `truecount demo` shows."""
