"""The trip's record. All SQL is in this package."""
