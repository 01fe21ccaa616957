"""Getting a message to people: in Slack, by mail, or in a file."""
