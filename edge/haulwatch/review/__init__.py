"""The catch as it stands once it has been reviewed, and the ways of revising it."""
