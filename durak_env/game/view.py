"""`View`: all that one seat knows, and nothing else."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from durak_env import checks
from durak_env.engine import single
from durak_env.engine.randomness import as_key
from durak_env.engine.state import copy_states
from durak_env.game import text, wording, worlds
from durak_env.game.layout import observation_size
from durak_env.game.notation import Card, Move, write_cards
from durak_env.game.public import PublicState
from durak_env.game.rules import numbering
from durak_env.pickling import pickled

if TYPE_CHECKING:
    from durak_env.game.game import Game
    from durak_env.game.positions import Positions


@pickled
class View(PublicState):
    """What a seat knows at one moment. Get one from `Game.view`.

    The hidden cards are not merely out of reach: they are not in the object.

    >>> from durak_env import Game
    >>> view = Game(seed=7).view(0)
    >>> view.sample_game(seed=1).view(0) == view
    True
    """

    # Games and positions import views, so their modules supply the makers that sampling needs.
    _new_game: ClassVar[Callable[..., "Game"]]
    _new_positions: ClassVar[Callable[..., "Positions"]]

    def __init__(self, game: "Game", seat: int | None) -> None:
        seat = checks.integer("seat", seat, 0, game.rules.players - 1)
        self._seat = seat
        now, self._clues, log = game._as_seen_by(seat)
        self._hold(game.rules, now, log)

    @property
    def seat(self) -> int:
        """Whose view this is."""
        return self._seat

    @property
    def hand(self) -> tuple[Card, ...]:
        """The seat's cards, by suit and rank."""
        return numbering(self._rules).cards_in(self._hands()[self._seat])

    def legal_moves(self) -> list[Move]:
        """The seat's moves in the order of their actions; none if it is not to play."""
        return self._legal_moves() if self._fields["to_play"] == self._seat else []

    def why_not(self, move: Move | str) -> str | None:
        """Why the seat may not make `move` now, or None if it may."""
        if isinstance(move, str):
            move = Move.parse(move)
        if isinstance(move, Move) and move.card not in (None, *self._rules.cards):
            return f"{move.card} is not in this {self._rules.deck}-card deck"
        move = self._rules.move(self._rules.action(move))
        if self.to_play != self._seat:
            return text.status(self)
        return None if move in self._legal_moves() else text.reason(self, move)

    def describe(self) -> str:
        """All that the seat knows, and its legal moves, in plain English."""
        return wording.of_view(self)

    def observation(self, history: int = 0) -> NDArray[np.int8]:
        """The flat array that environments give, as `Layout(rules, history)` describes it."""
        return self._observe(history)[0]

    def action_mask(self) -> NDArray[np.int8]:
        """1 for each legal action; all 0 if the seat is not to play."""
        return self._observe(0)[1]

    def _observe(self, history: int) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
        observation = np.empty(observation_size(self._rules, history), np.int8)
        mask = np.zeros(self._rules.num_actions, np.int8)
        single.observe(self._now, self._seat, int(history), observation, mask)
        return observation, mask

    def information_state(self) -> str:
        """Perfect recall as text: the opening, the public history and the seat's own draws.

        Under the same rules, two views have the same text exactly when the seat cannot tell
        them apart.
        """
        game = self.sample_game(0).rewound()
        opening = f"seat {self._seat}, trump {game.trump_card or game.trump}, lead {game.attacker}"
        if not game._fields["first_bout"]:
            opening += f", hands {game.hand_sizes}, discards {write_cards(game.discards)}"
            if any(game.known_cards):
                opening += f", known {' / '.join(map(write_cards, game.known_cards))}"
            if waiting := [seat for seat in game.still_in if not game.hand_sizes[seat]]:
                opening += f", waiting {waiting}"
        parts = [opening, f"holds {write_cards(game.hands[self._seat])}"]
        talon = game.talon
        for seat, move in self.history:
            game.play(move)
            parts.append(f"{seat} {move}")
            if game.talon_size < len(talon):
                if drawn := [card for card in game.hands[self._seat] if card in talon]:
                    parts.append(f"draws {write_cards(drawn)}")
                talon = game.talon
        return "; ".join(parts + ["forfeit"] * self.forfeited)

    def sample_game(self, seed: int | None = None) -> "Game":
        """A whole game, drawn uniformly from those in which the seat would have this view.

        It has the same history, and respects all that is public: who picked up which cards,
        when each player could have drawn what it played, and that the lowest trump led. Only if
        that lead was rarer than about one in 100,000 is the draw not quite uniform.
        """
        states = copy_states(self._now)
        single.sample(states, self._clues, as_key(checks.seed(seed)))
        return View._new_game(self._rules, states, self._log.copy())

    def sample_positions(
        self, count: int, seed: Any = None, *, odds: Any = None, sweeps: int | None = None
    ) -> "Positions":
        """`count` whole games in which the seat would have this view, all equally likely.

        `odds` weighs them instead: a deal counts as the product of `odds[card, holder]` over its
        hidden cards, where the holders are the seats and then the talon. It is an array, or a dict
        by card such as an agent's `belief`. Worlds follow any odds, however sharp. With `sweeps`,
        each starts even and every hidden card is offered so many swaps, which only approaches
        the odds, but needs no table to be worked out first. Odds of 0 always hold.

        In place of a `seed`, a `sampler` of this view goes on from its last world.
        """
        count = checks.integer("count", count, 1, worlds.MAX_WORLDS)
        if worlds.is_sampler(sampler := seed):
            worlds.require_own(sampler, self._now, self._clues, odds)
        else:
            sampler = self.sampler(seed, odds=odds, sweeps=sweeps)
        sampled = View._new_positions(self._rules, count, self.moves_made)
        worlds.fill(sampler, sampled._games.states)
        sampled._games.give_history(slice(None), self._log.since()[:, 1])
        return sampled

    def sampler(
        self, seed: int | None = None, *, odds: Any = None, sweeps: int | None = None
    ) -> Any:
        """The source of the worlds of `sample_positions`, in an array of one, for compiled code.

        Its item is what `core.sample_world` and `core.roll` take.
        """
        odds = worlds.checked_odds(self._rules, odds)
        return worlds.sampler(self._now, self._clues, checks.seed(seed), odds, sweeps)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, View):
            return NotImplemented
        return (self._rules, self.information_state()) == (other._rules, other.information_state())

    def __hash__(self) -> int:
        return hash((self._rules, self.information_state()))

    def __reduce__(self) -> tuple[Any, ...]:
        return View, (self.sample_game(0), self._seat)

    def __str__(self) -> str:
        hands = list(self.known_cards)
        hands[self._seat] = self.hand
        return text.describe(self, hands)

    def __repr__(self) -> str:
        return f"<View of seat {self._seat} after {self.moves_made} moves: {text.status(self)}>"
