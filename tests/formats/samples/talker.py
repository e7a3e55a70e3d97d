"""A text agent that needs a second try for each move."""

import re

from durak_agents import TextAgent


def ask(messages):
    return re.search("Legal moves: ([^,.]+)", messages[-1]["content"])[1] * (len(messages) > 2)


class Talker(TextAgent):
    def __init__(self):
        super().__init__(ask)
