"""The game as people use it: rules, cards, moves, a game, and what one seat sees of it."""
