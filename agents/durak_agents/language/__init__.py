"""Agents that read the game in words and answer in words, as language models do."""
