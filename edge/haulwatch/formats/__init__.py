"""The files that people write or hand over, and the upgrades of their older versions."""
