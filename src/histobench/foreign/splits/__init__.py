"""Anybody's split, and what its parts share."""
