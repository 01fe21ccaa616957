"""Rehearsals on real processes, through crashes and outages. See docs/faults.md."""
