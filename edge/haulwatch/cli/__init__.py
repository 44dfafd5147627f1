"""The haulwatch command: parse, call, print."""
