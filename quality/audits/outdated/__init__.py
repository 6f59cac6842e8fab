"""Lines that a later line has replaced: a task ends, a name is retired, a value or a rule changes."""
