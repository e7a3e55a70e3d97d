"""The rules, once, as compiled functions over a flat state.

Nothing here checks its arguments, and nothing here is public: the rest of the project validates
input and then calls in.
"""
