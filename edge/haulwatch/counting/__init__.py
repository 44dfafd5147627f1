"""From observations to fish. Pure functions."""
