"""A protocol's splits of a task."""
