"""Readers for labelled footage and labelled crops."""
