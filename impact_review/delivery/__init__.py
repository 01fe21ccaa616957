"""Getting a message to people, exactly once: to Slack, or to a file."""
