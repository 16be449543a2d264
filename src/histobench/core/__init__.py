"""What every layer shares: params, errors, and the formats of a study's files."""
