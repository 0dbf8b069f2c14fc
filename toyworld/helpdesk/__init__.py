"""A simulated help desk with two months of tickets, its outcomes, its prices and its provider's bill."""
