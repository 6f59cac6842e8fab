"""Decisions on findings, and the patch that applies them."""
