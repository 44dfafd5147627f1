"""From crops to one answer for each fish."""
