"""The environments: thin adapters for PettingZoo, Gymnasium and Stable-Baselines3."""
