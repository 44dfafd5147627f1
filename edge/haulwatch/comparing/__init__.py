"""A new bundle against the one that counted a trip, on what was reviewed."""
