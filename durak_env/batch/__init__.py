"""Many games at once: the arrays that hold them, and the agents and functions that run on them."""
