"""What several inputs use."""
