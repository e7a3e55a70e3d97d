"""What a network is fed: observations with the suits in a standard order, and facts about moves.

Weights depend on every column written here. A change needs a new name in `Encoder`.
"""
