"""Write what was read into the warehouse."""
