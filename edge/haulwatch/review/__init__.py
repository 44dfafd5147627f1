"""What a reviewer gives back: corrections for the log, and crops to train on."""
