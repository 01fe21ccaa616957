"""A brief, and the messages around it, for each place they are read."""
