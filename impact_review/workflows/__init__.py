"""The timeline of a review. It orders steps and nothing else."""
