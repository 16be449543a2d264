"""Runs: what they are, how one is trained, and where they execute."""
