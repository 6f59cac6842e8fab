"""What the agent did with its memory, from the record of its tool calls."""
