"""Making one answer, durably."""
