"""Drafts tables.yaml and a library of measures from what a database holds."""
