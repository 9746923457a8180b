"""Brings events to readers, by websocket, SSE or paging."""
