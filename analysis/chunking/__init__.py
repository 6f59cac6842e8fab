"""Cut documents into blocks, and pack the short ones."""
