"""Rule players: the yardsticks that other agents are measured against."""
