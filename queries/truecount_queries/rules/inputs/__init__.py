"""From attributes in any dialect to records."""
