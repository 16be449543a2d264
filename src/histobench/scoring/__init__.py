"""Metrics, intervals and comparisons, all from per-image predictions."""
