"""Model connections, the one gateway to models, and usage."""
