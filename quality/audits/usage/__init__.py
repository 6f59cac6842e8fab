"""Faults that the record of tool calls proves."""
