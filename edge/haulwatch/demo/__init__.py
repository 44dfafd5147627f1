"""A drawn haul and a small bundle trained on such drawings."""
