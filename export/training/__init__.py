"""Fitting the nets."""
