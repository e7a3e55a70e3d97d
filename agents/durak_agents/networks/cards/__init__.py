"""The network over cards, without torch. It plays any deck at any table."""
