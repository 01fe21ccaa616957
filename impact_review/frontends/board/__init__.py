"""The board: web pages from the ledger and, if a team turns them on, forms."""
