"""Agents and experiences, threads, runs and their live events."""
