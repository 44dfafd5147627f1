"""Following each fish from the sea to the deck."""
