"""What every layer shares: errors, files, and the bases of settings."""
