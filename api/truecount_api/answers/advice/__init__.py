"""From a count to a choice. Each answer here reads sums, and hands them to the statistics."""
