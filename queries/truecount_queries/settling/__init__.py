"""From raw rows to decisions, a round at a time. docs/architecture.md has the stages."""
