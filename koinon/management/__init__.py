"""The commands that `koinon` forwards to Django."""
