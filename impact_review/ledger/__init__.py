"""The record: an append-only list of events for each review."""
