"""Real server processes that are killed and paused under load."""
