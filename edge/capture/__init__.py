"""Frames, and the files and cameras that they come from."""
