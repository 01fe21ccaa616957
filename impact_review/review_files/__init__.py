"""Review files: reading one, and writing a starter or a follow-up."""
