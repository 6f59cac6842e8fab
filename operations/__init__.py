"""Run the stages in order, publish, check health, and back up."""
