"""`Reviews`, the client: it starts reviews and sends them commands."""

from impact_review.client.reviews import Reviews

__all__ = ["Reviews"]
