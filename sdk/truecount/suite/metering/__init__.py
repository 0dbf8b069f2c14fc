"""Finds what a trial costs while it runs."""
