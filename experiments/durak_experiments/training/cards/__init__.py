"""The network over cards in torch, to be trained. `durak_agents` plays it without."""
