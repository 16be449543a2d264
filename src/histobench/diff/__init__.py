"""Two commits of a study, compared."""
