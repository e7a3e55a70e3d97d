"""Looking ahead: sampled worlds, information-set MCTS and the exact solver."""
