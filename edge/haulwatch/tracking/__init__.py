"""Joining detections into tracks."""
