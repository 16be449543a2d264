"""A study's predictions, scored."""
