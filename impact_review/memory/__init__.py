"""What was learned, written out for the next review, a repository or an agent."""
