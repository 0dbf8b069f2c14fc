"""Other evaluation harnesses: their results in, and our cases out."""
