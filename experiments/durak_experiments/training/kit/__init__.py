"""What an algorithm is made of. `durak_experiments.algorithms` makes these names public."""
