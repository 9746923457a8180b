"""What people pass on from a thread: copies for colleagues, and ratings."""
