"""The inputs of the models, computed from images."""
