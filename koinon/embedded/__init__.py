"""Runs PostgreSQL, Valkey, Ollama and Koinon's own processes on one machine, without Django."""
