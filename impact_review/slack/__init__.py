"""The Slack calls needed to post a message exactly once, each a single attempt."""
