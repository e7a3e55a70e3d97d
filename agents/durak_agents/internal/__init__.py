"""All that the harness uses of the agents besides their public names. It is not for users.

`make lint` lets `durak_experiments` import nothing else, so the rest can change freely.
"""
