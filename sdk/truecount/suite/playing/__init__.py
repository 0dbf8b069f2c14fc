"""Plays one trial: the agent's process, and the tools and the user that it meets."""
