"""Image files: finding them, decoding them, and telling copies."""
