"""A file per kind of model, found by its name."""
