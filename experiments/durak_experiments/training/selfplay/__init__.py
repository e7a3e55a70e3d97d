"""Self-play PPO. `loop.py` reads from top to bottom, and is the file to fork."""
