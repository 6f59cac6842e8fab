"""Accept or block each candidate chunk."""
