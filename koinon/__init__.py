"""Puts the parts together: settings, URLs, servers and the command line."""
