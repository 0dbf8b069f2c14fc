"""OTLP export requests to raw rows, whichever transport brought them."""
