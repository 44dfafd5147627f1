"""From scores for each frame to one answer for each fish. Pure numpy."""
