"""Self-play that tries each likely move and asks the critic or the solver. Start at `loop.py`."""
