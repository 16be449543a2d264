"""Finding the tables of each kind of file, as grids of text."""
