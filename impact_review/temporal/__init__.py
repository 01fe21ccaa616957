"""Reaching Temporal: the configured server, or an embedded one when none is configured."""
