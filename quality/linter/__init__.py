"""What a rule is, the registry of rules, and running them."""
