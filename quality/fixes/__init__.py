"""Edits, the patch that holds them, and applying it."""
