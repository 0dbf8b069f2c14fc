"""What Langfuse, Phoenix and LangSmith send or export, as rows."""
