"""Finding and arranging a person's threads."""
