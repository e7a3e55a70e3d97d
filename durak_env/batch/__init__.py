"""Games that restart as they end: every seat the caller's, or one seat against agents."""
