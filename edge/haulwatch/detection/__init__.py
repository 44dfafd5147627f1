"""Finding fish in a frame."""
