"""The rules: given a review and a proposed event, what, if anything, happens."""
