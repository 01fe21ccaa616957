"""Plays a made-up company whose launches have known effects, and grades the briefs."""
