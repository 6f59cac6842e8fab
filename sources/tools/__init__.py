"""What became of each tool call, and what it did to memory."""
