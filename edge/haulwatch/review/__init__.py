"""A reviewer's work: the page's server, corrections for the log, and crops to train on."""
