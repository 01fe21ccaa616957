"""Makes the SQL of a measure, in the dialect of its database."""
