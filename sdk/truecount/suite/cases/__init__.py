"""Case files, and the checks of them that need no agent."""
