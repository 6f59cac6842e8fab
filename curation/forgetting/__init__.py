"""Take text and people out of the journal for good."""
