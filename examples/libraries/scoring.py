"""Scores any library's policy against `random`, by making an agent of it."""

import argparse
from collections.abc import Callable

import numpy as np
import torch

from durak_env import Move, View, ViewBatch
from durak_experiments import evaluate

# From a batch of observations and their masks to an action for each.
Policy = Callable[[torch.Tensor, torch.Tensor], torch.Tensor | np.ndarray]


class Player:
    """An agent. It can play wherever the built-in ones do."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def act(self, view: View) -> Move:
        actions = self._choose(view.observation()[None], view.action_mask()[None])
        return view.rules.move(actions[0])

    def act_batch(self, views: ViewBatch) -> np.ndarray:
        return self._choose(views.observation(), views.action_mask())

    @torch.no_grad()
    def _choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return np.asarray(self.policy(torch.tensor(observations).float(), torch.tensor(masks) == 1))


def parser(description: str, steps: int) -> argparse.ArgumentParser:
    """The flags that every example has."""
    flags = argparse.ArgumentParser(
        description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    flags.add_argument("--steps", type=at_least(1), default=steps, help="moves to train on")
    flags.add_argument("--games", type=at_least(1), default=2000, help="games for each score")
    flags.add_argument("--seed", type=at_least(0), default=0, help="of the training")
    flags.add_argument(
        "--purpose",
        choices=["evaluation", "validation"],
        default="evaluation",
        help="the deals to score on; training sees neither kind",
    )
    return flags


def at_least(least: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}, not {text}")
        return int(text)

    return integer


def report(policy: Policy, steps: int, flags: argparse.Namespace) -> None:
    result = evaluate(Player(policy), "random", games=flags.games, seed=0, purpose=flags.purpose)
    low, high = result.interval
    score = f"{result.score:.1%} ({low:.1%} to {high:.1%})"
    print(f"{steps:>9,} steps: {score} in {result.games:,} games against random", flush=True)
