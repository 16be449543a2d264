"""A study's params, and its stored results."""
