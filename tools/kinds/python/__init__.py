"""Analysis in Python: code that a model writes, in a sandbox that can only ask its host."""
