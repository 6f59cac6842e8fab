"""Serve the memory to agents."""
