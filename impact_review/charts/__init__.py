"""A chart of each metric in a brief."""
