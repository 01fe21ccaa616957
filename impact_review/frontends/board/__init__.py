"""The board: read-only web pages from the ledger."""
