"""The exact solver for two players with all cards open."""
