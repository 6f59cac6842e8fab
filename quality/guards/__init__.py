"""Checks of one write to memory, made while the agent is at work."""
