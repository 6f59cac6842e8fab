"""How an agent's standing notes changed over time."""
