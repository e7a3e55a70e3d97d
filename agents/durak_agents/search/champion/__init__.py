"""`champion`: the pretrained network, checked by playouts, with the solver for the endgame."""
