"""A receipt's rows as daily series, and what a day with no row means."""
