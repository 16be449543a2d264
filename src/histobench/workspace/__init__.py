"""Working in a study's folder: starting it, planning its runs, and using its models."""
