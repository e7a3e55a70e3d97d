"""Networks in torch: the contract that a module keeps, and the built-in ones, for training."""
