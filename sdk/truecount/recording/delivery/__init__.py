"""Gets ended spans to an OTLP endpoint, through outages and past the end of the process."""
