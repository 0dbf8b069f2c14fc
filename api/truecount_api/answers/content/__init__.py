"""What decisions were asked and answered. Only the administrator may see it."""
