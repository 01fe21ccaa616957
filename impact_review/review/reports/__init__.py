"""A review as `list`, `show`, the log and Slack tell it."""
