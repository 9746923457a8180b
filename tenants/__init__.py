"""Organisations, people and access, and the base classes that every other app builds on."""
