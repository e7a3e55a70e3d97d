"""Trained networks: their file format, their inputs, and playing them without torch."""
