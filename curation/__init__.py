"""Every write by a person or an agent: cards, claims, dossiers and forgetting."""
