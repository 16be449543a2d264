"""Reading users' tables, and keeping their text inert in ours."""
