"""One runner contract, and the runtimes that fulfil it."""
