"""Generates the client, its types, the pages' filters and the manual's reference: `make generate`."""
