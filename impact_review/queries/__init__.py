"""Check a metric's SQL, run it read-only, and turn what it returns into daily rows."""
