"""The models of both papers, and users' own."""
