"""The commands that need more than the SDK. They join its command line through entry points."""
