"""The trip's record: the SQLite catch log and the stills."""
