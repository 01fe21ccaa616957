"""The side effects of a review, one to a file."""
