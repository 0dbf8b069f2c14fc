# Generated from the OpenAPI document by `make generate`. Do not edit.
"""The shapes of the answers about statements, changes between periods, and bills."""
