"""Where a data set's files come from."""
