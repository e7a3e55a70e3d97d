"""Sets of cards as tensors of 0 and 1, and who holds which: what `CardEncoder` describes.

Every tensor has three axes, so that all broadcast: a set of cards is (decisions, rows, deck), a
number for each seat (decisions, players, 1), and one for a decision (decisions, 1, 1).
"""

from collections.abc import Mapping

import torch
from torch import Tensor

from durak_env import Rules


def count(cards: Tensor) -> Tensor:
    return cards.sum(-1, keepdim=True)


def has_any(cards: Tensor) -> Tensor:
    return count(cards).clamp(max=1)


def has_none(cards: Tensor) -> Tensor:
    return 1 - has_any(cards)


class CardSets:
    """How cards relate, given the one-hot `trump`. Row `i` of a relation is a set, for card `i`."""

    def __init__(self, rules: Rules, trump: Tensor) -> None:
        card = torch.arange(rules.deck, device=trump.device)
        suit, rank = card // rules.ranks, card % rules.ranks
        self._by_suit, self._is_trump = (rules.suits, rules.ranks), trump[:, None]
        self.trumps = self._is_trump.index_select(2, suit)
        self.plain = 1 - self.trumps
        self.depth = (rules.ranks - 1 - rank[:, None]).to(trump) / 8  # how far below the ace
        self.itself = (card == card[:, None]).to(trump)
        self.same_rank = (rank == rank[:, None]).to(trump) - self.itself
        self.lower_rank = (rank < rank[:, None]).to(trump)
        self.higher = (suit == suit[:, None]) * self.lower_rank.mT
        self.beaters = self.higher + self.plain.mT * self.trumps

    def whole_ranks(self, cards: Tensor) -> Tensor:
        return (cards @ (self.same_rank + self.itself)).clamp(max=1)

    def unbeatable(self, cards: Tensor, hand: Tensor) -> Tensor:
        """Those of `cards` that no card of `hand` beats."""
        return cards * (hand @ self.beaters.mT == 0)

    def cheapest(self, answers: Tensor) -> Tensor:
        """Of the answers to one card, the one that beats no other."""
        return answers * (answers @ self.beaters == 0)

    def answer(self, cards: Tensor, attacks: Tensor) -> tuple[Tensor, Tensor]:
        """If `cards` answer `attacks` cheaply: how many stay unbeaten, and the trumps it costs."""
        # A suit lacks as many answers as its attacks from some rank up outnumber the higher cards.
        excess = attacks + (attacks - cards) @ self.higher.mT
        lacking = excess.unflatten(2, self._by_suit).amax(3).relu()
        in_trumps = count(attacks * self.trumps) - count(lacking * self._is_trump)
        spare = count(cards * self.trumps) - in_trumps
        trumped = torch.minimum(count(lacking * (1 - self._is_trump)), spare)
        return count(lacking) - trumped, in_trumps + trumped


class Holdings:
    """As `cards/holdings.py` reads them. A role, such as `attacker`, is one-hot by seat."""

    def __init__(self, rules: Rules, fields: Mapping[str, Tensor]) -> None:
        def cards(*names: str) -> Tensor:
            first, *others = (fields[name] for name in names)
            return sum(others, first)[:, None]

        self.sizes, self.still_in, self.attacker, self.defender = (
            fields[name][..., None] for name in ("hand_sizes", "still_in", "attacker", "defender")
        )
        self._seat = torch.arange(rules.players, device=self.sizes.device)[:, None]
        self.observer = (self._seat == 0).to(self.sizes).expand_as(self.sizes)
        self.anchor = self.attacker if "other_hands" in fields else self.observer
        defends = self.anchor.mT @ self.defender
        self.rival = defends * self.attacker + (1 - defends) * self.defender
        self.steps = self.steps_from(self.anchor)

        self.to_beat, self.unbeaten = cards("to_beat"), cards("to_beat", "unbeaten")
        self.answered, self.trump_card = cards("beaten", "defending"), cards("trump_card")
        self.table, self.live = self.unbeaten + self.answered, 1 - cards("discards")
        self.exposed = cards("exposed") + fields["known"].sum(1, keepdim=True)

        named = torch.cat([cards("hand"), fields.get("other_hands", fields["known"])], 1)
        unseen = self.live - self.table - self.trump_card - named.sum(1, keepdim=True)
        # If a seat hides as many cards as are unseen, they can be nowhere else.
        deduced = unseen * (self.sizes - count(named) == count(unseen))
        self.hands, self.unseen = named + deduced, unseen - deduced.sum(1, keepdim=True)
        hidden = self.sizes - count(self.hands)
        self.rival_hidden = self.rival.mT @ hidden
        self.others_hidden = count(hidden.mT) - self.rival_hidden
        # The anchor's foe is the rival, and everyone else's is the anchor.
        foe = self.anchor * self.rival.mT + (1 - self.anchor) * self.anchor.mT
        self.foes = foe @ self.hands

        self.talon, taken = (fields[name][:, None, None] for name in ("talon_size", "taken"))
        gained = taken * count(self.table) - (1 - taken) * count(self.unbeaten)
        wanted = (rules.hand_size - self.sizes - self.defender * gained).relu()
        turn = self.steps_from(self.attacker) + rules.players * self.defender
        left = (self.talon - count(wanted.mT * (turn.mT < turn))).relu()
        self.draws = torch.minimum(wanted, left)  # if the bout ended now
        self.last_to_draw = self.draws.clamp(max=1) * (self.draws == left)
        self.talon_after = self.talon - count(self.draws.mT)

    def steps_from(self, role: Tensor) -> Tensor:
        """How far clockwise each seat is from the one with this role."""
        return ((self._seat - self._seat.mT) % len(self._seat)).to(role) @ role
