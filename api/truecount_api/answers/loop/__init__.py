"""From failures online to cases, and from their runs back to the rate online."""
