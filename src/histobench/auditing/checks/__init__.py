"""Checks beyond one row: figures against each other, and counts against models and data sets."""
