"""Lengths: calibrating a camera, and measuring fish in its pictures."""
