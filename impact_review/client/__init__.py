"""`Reviews`, the client: it starts reviews and sends them commands."""

from impact_review.client.reviews import Reviews
from impact_review.client.starting import Started

__all__ = ["Reviews", "Started"]
