"""Notes as the rules read them: their lines, dates and roles, and what each host loads."""
