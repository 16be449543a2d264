"""Pretrained encoders: finding their weights, building them, and running them."""
