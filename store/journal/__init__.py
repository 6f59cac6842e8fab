"""What people and agents decided or wrote."""
