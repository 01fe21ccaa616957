"""Rehearsals on real processes, through crashes and outages. See README.md."""
