"""Looking after an installation: checking it, verifying it and recovering it."""
