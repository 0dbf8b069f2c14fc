"""A plain recount that shares no code with the product, and random traffic to hold the two together."""
