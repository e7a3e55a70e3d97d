"""`Table`: games by one set of rules, which are played on and turned into lessons."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from durak_agents.evaluator import Evaluator
from durak_agents.networks import choice
from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_agents.networks.observed import Observed, legal_moves
from durak_agents.search.solver.bounded import BoundedSolver
from durak_env import GameBatch, Positions, Rules
from durak_experiments.training.lookahead import asking
from durak_experiments.training.lookahead.memory import CRITIC, Lessons, Memory
from durak_experiments.training.run import Run

# Most of what can be gained lies late in a game, so most games are studied from there on only.
_LATE_CARDS, _WHOLE_GAMES = 24, 0.3
# A move is always tried if the policy gives it this chance, and has the second chance otherwise.
_LIKELY, _ANYWAY = 0.05, 0.12
_EXPLORING = 0.12  # the chance of playing any move that was tried
_NODES, _PROOF_SHARE = 1500, 0.75
# Where all cards are known, a move's odds grow by e to the power of its value times this.
_PROVED_PULL, _GUESSED_PULL = 6.0, 2.5
_STAGE_CARDS = 4  # Gains are scaled alike while the live cards are within so many.

Chances = NDArray[np.float64]


class _Step(NamedTuple):
    """What the critic's targets are worked out from. Values are by absolute seat."""

    games: Indices
    movers: Indices
    foreseen: Floats  # what the critic said of the position, a move ago; or NaN
    expected: Floats  # the mean value of the moves that were tried
    played: Floats  # the value of the one that was played
    trace: Chances  # how much of that one's error is passed back


class Table:
    """`teacher` is an evaluator that can judge games by these `rules`, or None."""

    def __init__(
        self, run: Run, rules: Rules, share: float, teacher: Evaluator | None, seed: int
    ) -> None:
        self._settings, self._teacher = run.settings, teacher
        self._batch = GameBatch(rules, run.settings.games, seed, starts=run.starts)
        self._batch.reset()
        self.layout, self.memory = self._batch.layout, Memory(1 + int(share * run.settings.replay))
        self._random = np.random.default_rng(seed)
        self._is_whole = self._random.random(len(self._batch)) < _WHOLE_GAMES
        self._foreseen = np.full((len(self._batch), rules.players), np.nan, np.float32)
        # By stage: a fading sum of the gains' variances, and of their count.
        self._variances = np.full((2, rules.deck // _STAGE_CARDS + 1), [[0.01], [1.0]])

    @torch.no_grad()
    def study(self, network: Any, past: Evaluator | None, spent: float) -> int:
        """Play a rollout into the memory, with `past` in every other seat. Count its lessons."""
        glances = BoundedSolver(2**16)
        studied = [self._step(network, past, spent, glances) for _ in range(self._settings.rollout)]
        # Retrace: a position is worth the mean of its moves, put right by what came of one of them.
        later, seats = np.full_like(self._foreseen, np.nan), np.arange(self.layout.rules.players)
        for lessons, step in reversed(studied):
            error = np.nan_to_num(later[step.games] - step.played)
            later[step.games] = target = step.expected + step.trace[:, None] * error
            clockwise = (seats + step.movers[:, None]) % len(seats)
            lessons.values[:] = np.take_along_axis(target, clockwise, axis=1)
            lessons.interest[:, CRITIC] = np.nan_to_num(abs(target - step.foreseen).max(1), nan=0.1)
        joined = Lessons(*map(np.concatenate, zip(*(each for each, _ in studied), strict=True)))
        self.memory.add(joined)
        return len(joined.state)

    def _step(
        self, network: Any, past: Evaluator | None, spent: float, glances: BoundedSolver
    ) -> tuple[Lessons, _Step]:
        """Make one move in every game."""
        positions, random = self._batch.positions(), self._random
        seen = asking.observed(self.layout, positions.state(), positions.action_mask())
        rows, actions = legal_moves(seen.action_mask)
        logits = asking.policy(network, seen)["logits"].cpu().numpy()
        own = choice.chances(logits[rows, actions], rows, 1.0)

        fields = self.layout.split(seen.observation)
        live = self.layout.rules.deck - fields["discards"].sum(axis=1)
        is_open = (fields["talon_size"] <= 1) & (fields["still_in"].sum(axis=1) == 2)
        # The teacher's word fades over the run, and first where few cards are left.
        teaching = (1 - spent / ((live - 10) / 22).clip(0.05, 1)).clip(0) * ~is_open
        teaching *= self._teacher is not None
        taught = _priors(self._teacher, positions, teaching > 0)
        chances = own + teaching[rows] * (taught[rows, actions] - own)
        if past is not None:
            is_past = positions.to_play % 2 == np.arange(len(positions)) % 2
            chances = np.where(
                is_past[rows], _priors(past, positions, is_past)[rows, actions], chances
            )

        drawn = choice.draw(chances, rows, random.integers(2**63, size=len(positions)))
        played = actions[drawn]
        is_tried = random.random(len(rows)) < chances / _LIKELY + _ANYWAY
        is_tried[drawn] = True
        is_studied = self._is_whole | (live <= _LATE_CARDS)
        is_studied[0] = True  # There is always something to learn from.
        games, tried = np.flatnonzero(is_studied), np.flatnonzero(is_tried & is_studied[rows])
        moves = _Moves(games.searchsorted(rows[tried]), actions[tried], own[tried], chances[tried])
        facts = _Facts(games, live[games], is_open[games], teaching[games], taught[games])
        played[games], made = self._try(
            network, glances, positions[games], seen.take(games), moves, facts
        )

        out = self._batch.step(played)
        ended = out.terminated | out.truncated
        self._is_whole[ended] = random.random(ended.sum()) < _WHOLE_GAMES
        self._foreseen[ended] = np.nan
        return made

    def _try(
        self,
        network: Any,
        glances: BoundedSolver,
        positions: Positions,
        seen: Observed,
        moves: "_Moves",
        facts: "_Facts",
    ) -> tuple[Indices, tuple[Lessons, _Step]]:
        """Judge the `moves` by where they lead, and choose one in each game."""
        rows, movers, count = moves.rows, positions.to_play, len(positions)
        after = positions[rows]
        after.step(moves.actions)
        estimates = asking.values(network, self.layout, after)
        values, teaching = estimates.copy(), facts.teaching[rows]
        if callable(judge := getattr(self._teacher, "values", None)) and teaching.any():
            asked = teaching > 0
            values[asked] += teaching[asked, None] * (judge(after[asked]) - values[asked])
        is_final = glances.correct(after, values, _NODES, _PROOF_SHARE) | after.is_over
        worth = values[np.arange(len(rows)), movers[rows]]

        is_proved = np.bincount(rows, ~is_final) == 0
        pull = np.where(is_proved, _PROVED_PULL, _GUESSED_PULL) * facts.is_open
        pull *= 2 / (1 + max(positions.rules.rewards(0)))  # as if a win were worth 1
        better = _shares(moves.chances * np.exp(pull[rows] * worth), rows)
        expected = np.zeros((count, values.shape[1]), np.float32)
        np.add.at(expected, rows, (better[:, None] * values).astype(np.float32))
        gains = worth - expected[np.arange(count), movers][rows]
        scales = self._scales(facts, np.bincount(rows, better * gains**2))
        gains *= np.where(facts.is_open, pull, scales)[rows]

        behaviour = better + _EXPLORING * (1 / np.bincount(rows)[rows] - better)
        picks = choice.draw(behaviour, rows, self._random.integers(2**63, size=count))
        trace = np.minimum(better[picks] / behaviour[picks], 1) * ~is_final[picks]
        trace *= self._settings.gae_lambda * (1 - facts.teaching)
        step = _Step(
            facts.games, movers, self._foreseen[facts.games], expected, values[picks], trace
        )
        self._foreseen[facts.games] = estimates[picks]

        by_action = np.full(seen.action_mask.shape, np.nan, np.float16)
        by_action[rows, moves.actions] = gains
        interest = np.zeros((count, 2), np.float32)
        interest[:, 0] = _interest(moves, facts, gains, better)
        lessons = Lessons(
            positions.state(),
            seen.action_mask,
            by_action,
            facts.is_open,
            facts.taught.astype(np.float16),
            facts.teaching.astype(np.float32),
            np.empty_like(expected),
            interest,
        )
        return moves.actions[picks], (lessons, step)

    def _scales(self, facts: "_Facts", variances: Any) -> Chances:
        """What brings the gains to one size: early in a game they are far smaller than late."""
        stages, counted = facts.live // _STAGE_CARDS, ~facts.is_open
        self._variances *= 0.995
        for total, added in zip(self._variances, (variances * counted, counted), strict=True):
            total += np.bincount(stages, added, len(total))
        spreads = np.sqrt(self._variances[0] / (self._variances[1] + 1e-9))
        return 0.25 / spreads[stages].clip(0.01)


class _Moves(NamedTuple):
    """Those that are tried, decision by decision."""

    rows: Indices
    actions: Indices
    own: Chances  # by the network's policy
    chances: Chances  # by the policy that plays


class _Facts(NamedTuple):
    """Of each decision that is studied."""

    games: Indices
    live: Indices  # how many cards are not discarded
    is_open: NDArray[np.bool_]
    teaching: Chances
    taught: Chances


def _priors(evaluator: Any, positions: Positions, where: NDArray[np.bool_]) -> Chances:
    priors = np.zeros((len(positions), positions.rules.num_actions))
    if where.any():
        history = getattr(evaluator, "needs_history", True)
        views = positions.views(0, where=where, history=history)
        legal = np.asarray(evaluator.priors(views)) * views.action_mask()
        priors[where] = legal / legal.sum(axis=1, keepdims=True)
    return priors


def _shares(odds: Chances, rows: Indices) -> Chances:
    return (odds + 1e-12) / np.bincount(rows, odds + 1e-12)[rows]


def _interest(moves: _Moves, facts: _Facts, gains: Floats, better: Chances) -> Chances:
    """About how large the policy's gradient is, now or after it has changed a little."""
    rows, own = moves.rows, _shares(moves.own, moves.rows)
    soft = _shares(np.sqrt(own), rows)
    at_stake = np.bincount(rows, soft * abs(gains - np.bincount(rows, soft * gains)[rows]))
    when_open = np.bincount(rows, abs(better - own)) + 0.06 * at_stake
    from_teacher = np.bincount(rows, abs(facts.taught[rows, moves.actions] - moves.own))
    otherwise = (1 - facts.teaching) * (0.5 * at_stake + 0.02) + 0.5 * facts.teaching * from_teacher
    return np.where(facts.is_open, when_open, otherwise)
