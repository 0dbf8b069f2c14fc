"""From calls and grades to decisions, with their costs and descriptions."""
