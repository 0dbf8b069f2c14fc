"""Langfuse: the routes that its SDKs call, and its exports."""
