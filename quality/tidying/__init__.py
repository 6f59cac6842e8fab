"""Shorten the prompt files with a reader, and account for every line that leaves them."""
