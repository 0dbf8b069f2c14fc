"""What the loop stores, and the content from which it drafts a case."""
