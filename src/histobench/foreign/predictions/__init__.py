"""Anybody's predictions, and their scores."""
