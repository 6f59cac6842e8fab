"""Transcripts of recordings, and who spoke in them."""
