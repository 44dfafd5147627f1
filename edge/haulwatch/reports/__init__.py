"""Files for people and other programs, all made from the log."""
