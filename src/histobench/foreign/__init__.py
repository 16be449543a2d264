"""Other people's tables, predictions and splits, into our own types."""
