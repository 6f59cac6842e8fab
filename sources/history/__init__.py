"""What Git knows of a corpus."""
