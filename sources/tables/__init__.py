"""Readers for spreadsheets, databases and other memory stores."""
