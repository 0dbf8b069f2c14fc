"""Generates the client, its types and the pages' filters from the OpenAPI document: `make generate`."""
