"""JSON, Markdown and times, as many readers need them."""
