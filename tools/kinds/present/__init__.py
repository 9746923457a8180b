"""Generative UI: the model lays out components, and waits for nobody."""
