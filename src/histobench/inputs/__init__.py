"""A file per kind of model input, found by its name."""
