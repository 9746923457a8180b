"""Full-text search over a person's own titles and messages."""
