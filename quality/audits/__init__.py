"""The stages that judge chunks and run the rules, and their history."""
