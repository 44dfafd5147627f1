"""Gathering the evidence on each track: its views, scores and stills."""
