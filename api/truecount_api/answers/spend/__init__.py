"""What is spent, graded or not: its splits, and the runs behind it."""
