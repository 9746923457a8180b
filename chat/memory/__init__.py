"""What a folder remembers of its other threads."""
