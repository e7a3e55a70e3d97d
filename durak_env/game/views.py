"""`ViewBatch`: many decisions at once, as an agent or an evaluator is given them."""

import functools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from durak_env import checks
from durak_env.engine import many
from durak_env.engine.randomness import as_key
from durak_env.engine.state import STATE, States, copy_states, new_states
from durak_env.errors import AgentError, PositionError
from durak_env.game import array, token_cache, worlds
from durak_env.game.actions import Indices
from durak_env.game.array import Bytes, GameArray
from durak_env.game.rules import Rules, require_same_rules
from durak_env.game.token_cache import Tokens
from durak_env.game.view import View
from durak_env.pickling import pickled

if TYPE_CHECKING:
    from durak_env.game.positions import Positions


@pickled
class ViewBatch:
    """Many decisions at once, each as the seat to play sees it. The hidden cards are not in it.

    `keys` holds a random 64-bit integer for each decision. An agent that draws its randomness
    from them alone plays the same however its games are batched.
    """

    _knowledge: tuple[Tokens, Any] | None = None  # tokens and clues
    _views: tuple[View, ...] = ()  # if it was made of them, they tell the same when asked

    def __init__(
        self, games: GameArray, which: Indices, keys: Indices | int, history: bool
    ) -> None:
        """`keys` may be a seed, from which they then follow with `which`."""
        self.rules: Rules = games.rules
        if isinstance(keys, int):
            self._key_source = keys, which
        else:
            self.keys = keys
        self._states = new_states(len(which))
        many.redact_each(games.states, which, self._states)
        if history:
            self._knowledge = games.knowledge(which, self.seats)

    @classmethod
    def of(
        cls, views: Iterable[View], seed: int | None = 0, *, waiting: bool = False
    ) -> "ViewBatch":
        """A batch of `views`, each of a seat that is to play. The `keys` follow from `seed`.

        `waiting` admits other seats too, with empty masks: for a belief or tokens, not for a move.
        """
        listed: Any = tuple(views) if isinstance(views, Iterable) else (None,)
        if not listed or not all(isinstance(view, View) for view in listed):
            raise PositionError(f"give a list of one or more views, not {checks.quoted(views)}")
        batch = cls.__new__(cls)
        batch.rules = require_same_rules(view.rules for view in listed)
        for i, view in enumerate(() if waiting else listed):
            if view.to_play != view.seat:
                raise PositionError(f"view {i} has no decision: seat {view.seat} is not to play")
        batch._key_source, batch._views = (checks.seed(seed), np.arange(len(listed))), listed
        batch._states = np.frombuffer(bytearray().join(v._now.tobytes() for v in listed), STATE)
        return batch

    @functools.cached_property
    def keys(self) -> Indices:
        """(decisions,): random 64-bit integers."""
        return decision_keys(*self._key_source)

    @property
    def seats(self) -> Indices:
        """(decisions,): whose view each is."""
        if self._views:
            return np.array([view.seat for view in self._views])
        return self._states["to_play"].astype(np.int64)

    def observation(self, history: int = 0) -> Bytes:
        """(decisions, values), as `Layout(rules, history)` describes it."""
        everyone = np.arange(len(self._states))
        return array.observe(self.rules, self._states, everyone, self.seats, history)

    def action_mask(self) -> Bytes:
        """(decisions, actions): 1 for each legal action."""
        masks = array.masks(self.rules, self._states, np.arange(len(self._states)))
        if self._views:
            masks[self.seats != self._states["to_play"]] = 0
        return masks

    def tokens(self, last: int | None = None) -> Tokens:
        """Each seat's whole history, or its `last` tokens, as `GameBatch.tokens` gives it."""
        return token_cache.newest(self._known()[0], last)

    def to_core(self) -> States:
        """Copies for `durak_env.core`, with stand-ins for the hidden cards: see `View.to_core`."""
        return copy_states(self._states)

    def sample_positions(
        self, count: int, seed: int | None = None, *, odds: Any = None, sweeps: int | None = None
    ) -> "Positions":
        """`View.sample_positions` of the first decision, then of the second, and so on.

        Without a `seed`, each draws from its key. `odds` may have a first axis for the decisions.
        """
        count = checks.integer("count", count, 1, worlds.MAX_WORLDS)
        seeds = self.keys.view(np.uint64).tolist()
        seeds = seeds if seed is None else [checks.seed(seed)] * len(self)
        odds = worlds.checked_odds(self.rules, odds, len(self))
        (tokens, _), clues = self._known()
        sampled = View._new_positions(self.rules, count * len(self), tokens.shape[1])
        games = sampled._games
        for k, own_seed in enumerate(seeds):
            rows, one = slice(k * count, (k + 1) * count), slice(k, k + 1)
            own_odds = None if odds is None else odds[k]
            source = worlds.sampler(self._states[one], clues[one], own_seed, own_odds, sweeps)
            worlds.fill(source, games.states[rows])
            games.give_history(rows, token_cache.actions_in(self.rules, tokens[k]))
        return sampled

    def _known(self) -> tuple[Tokens, Any]:
        if self._knowledge is None:
            if not self._views:
                raise AgentError(
                    "these views come without their history, as their agent has "
                    "needs_history = False; set it to True"
                )
            games = GameArray.of([view.sample_game(0) for view in self._views])
            self._knowledge = games.knowledge(games.all, self.seats)
        return self._knowledge

    def __len__(self) -> int:
        return len(self._states)

    def __setstate__(self, stored: dict[str, Any]) -> None:
        vars(self).update(stored)
        if (old := self._states).dtype != STATE:  # Another release's engine wrote it.
            self._states = new_states(len(old))
            for name in set(old.dtype.names or ()) & set(STATE.names or ()):
                self._states[name] = old[name]


def decision_keys(seed: int | None, which: Indices) -> Indices:
    """A random key for each of the positions `which`."""
    keys = np.empty(len(which), np.int64)
    many.keys_each(as_key(checks.seed(seed)), which, keys)
    return keys
