"""Collections, documents and private files: reading them, and searching them."""
