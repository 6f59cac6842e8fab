"""Search: candidates, ranking and hits."""

RELEVANT_SCORE = 0.3
"""Below this a hit is seldom an answer."""
