"""Data sets as manifests, their splits, and leakage checks."""
