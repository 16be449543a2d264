"""A file per kind of data set, found by its name."""
