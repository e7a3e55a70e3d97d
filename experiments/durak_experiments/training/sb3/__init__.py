"""Training with Stable-Baselines3 against fixed opponents."""
