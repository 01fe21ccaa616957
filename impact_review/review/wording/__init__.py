"""A brief and a review in words. Nothing reads these words back as data."""
