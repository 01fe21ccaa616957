"""What a review is sent through Temporal, and what it answers."""
