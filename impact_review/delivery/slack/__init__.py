"""Slack as a destination: the messages, and the calls that post each one once."""
