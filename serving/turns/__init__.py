"""What memlens does around a live turn. Every host gets the same decisions."""
