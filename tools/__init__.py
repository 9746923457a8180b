"""Tools: one model, one call path, and a file for each kind."""
