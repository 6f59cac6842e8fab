"""What the reader of `verify` is asked beside the notes: about conversations, their corrections, people and topics."""
