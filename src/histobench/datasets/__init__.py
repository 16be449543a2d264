"""Data sets as manifests, and their splits."""
