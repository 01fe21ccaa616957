"""The door from a browser: read-only pages from the ledger."""
