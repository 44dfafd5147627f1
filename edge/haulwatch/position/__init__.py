"""Where the vessel is, and what time it is."""
