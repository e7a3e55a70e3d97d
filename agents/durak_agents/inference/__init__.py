"""Inferring the hidden cards from the moves of an opponent whose policy is known."""
