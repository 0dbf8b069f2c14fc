"""The commands. Most ask the client, and pass the answer to a function in `display`."""
