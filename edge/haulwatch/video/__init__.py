"""One chain for files and cameras: source, decoder, picture health, and then frames and gaps."""
