"""Sign-in, passwords and sessions."""
