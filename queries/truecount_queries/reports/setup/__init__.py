"""What `truecount init` and the check of `[attributes]` read. Each reads a bounded part of the store."""
