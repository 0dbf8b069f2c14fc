"""Bytes to rows: the OTLP receivers and the file readers."""
