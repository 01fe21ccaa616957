"""One plan, read once. Serves `check`, `preview` and the checkpoints alike."""
