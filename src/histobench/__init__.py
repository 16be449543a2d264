"""Re-run, compare and audit histopathology classifiers."""
