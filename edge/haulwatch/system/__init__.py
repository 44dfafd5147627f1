"""What Haulwatch needs of the computer: the process, the disk and the terminal."""
