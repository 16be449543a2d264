"""Working with a whole study: starting one, planning its runs, and using its models."""
