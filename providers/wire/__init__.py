"""Talks to models through pydantic-ai. Heavy to import: only the gateway does, at first use."""
