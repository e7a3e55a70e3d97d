"""How sure a result is. The deal, and not the game, is the unit throughout."""
