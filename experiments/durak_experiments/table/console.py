"""`Console`: the table as coloured text, and questions to whoever reads it."""

import os
import re
import sys
from collections.abc import Sequence

from durak_env import Game, Suit, View
from durak_env.drawing.seats import role, visible_hands
from durak_experiments.table.move_log import LogEntry, side_words

_CARD = re.compile(r"\b(10|[2-9JQKA])([SHDC])\b")
# Spades keep the terminal's own colour, which shows on a dark and on a light ground.
_SUIT_STYLES = {"S": "1", "H": "1;31", "D": "1;33", "C": "1;32"}
_MAX_LINE = 200


class Console:
    """Standard input and output, with colours and suit symbols where the output can show them."""

    def __init__(self, labels: Sequence[str], you: int | None = None) -> None:
        self._labels, self._you = labels, you
        self.is_live = sys.stdout.isatty()
        self._coloured = self.is_live and not os.getenv("NO_COLOR") and os.getenv("TERM") != "dumb"
        self._encoding = sys.stdout.encoding or "utf-8"
        self._symbols = bool("♠".encode(self._encoding, "ignore"))

    def say(self, line: str = "") -> None:
        print(line.encode(self._encoding, "replace").decode(self._encoding), flush=True)

    def ask(self, prompt: str) -> str:
        """One line. Raises EOFError at the end of the input."""
        while True:
            try:
                return input(prompt)[:_MAX_LINE].strip()
            except UnicodeDecodeError:
                self.say("That could not be read as text; try again.")

    def cards(self, words: object) -> str:
        """Our own words, never a name, with each card in its suit's symbol and colour."""
        return _CARD.sub(lambda card: self._suited(card[1], card[2]), str(words))

    def tell(self, entry: LogEntry) -> None:
        self.say(f"  {self._labels[entry.seat]} {self.cards(entry.words)}")
        if entry.ending:
            self.say(self._styled("2", "  -- {} {} --".format(*entry.ending.words(self._labels))))

    def show(self, table: Game | View, bottom: int) -> None:
        """The table, with the seat at the `bottom` last."""
        talon = f"talon {table.talon_size}" + f" ({table.trump_card} last)" * bool(table.talon_size)
        trump = self._suited("", table.trump)
        self.say(f"\nTrump {trump}   {self.cards(talon)}   discards {len(table.discards)}")
        labels = [
            f"{label} ({side_words(table.rules, seat, self._you)})" if table.rules.teams else label
            for seat, label in enumerate(self._labels)
        ]
        hands, width = visible_hands(table), max(map(len, labels))
        for seat in [*range(bottom + 1, len(hands)), *range(bottom + 1)]:
            if seat == bottom:
                pairs = (f"{attack}/{defence or '--'}" for attack, defence in table.table)
                self.say(f"  {'':{width}}  {'table':7}  {self.cards('  '.join(pairs) or 'empty')}")
            hand = self.cards(" ".join(str(card or "??") for card in hands[seat]))
            mark = ">" if seat == table.to_play else " "
            self.say(f"{mark} {labels[seat]:{width}}  {role(table, seat):7}  {hand}".rstrip())

    def _suited(self, rank: str, suit: str) -> str:
        return self._styled(
            _SUIT_STYLES[suit], rank + (Suit(suit).symbol if self._symbols else suit)
        )

    def _styled(self, style: str, words: str) -> str:
        return f"\x1b[{style}m{words}\x1b[0m" if self._coloured else words
