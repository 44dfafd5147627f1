"""The daemon, and the commands that look after it."""
