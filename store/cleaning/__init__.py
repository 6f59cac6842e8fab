"""Keep secrets and forgotten text out of every store."""
