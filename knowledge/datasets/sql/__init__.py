"""Checks and runs one SELECT. It runs in a process of its own, without Django."""
