"""The built-in networks in torch, to be trained. `durak_agents` plays them without."""
