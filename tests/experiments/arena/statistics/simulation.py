"""Made-up results from players of known strength. benchmarks/intervals.py runs more."""

import numpy as np

from durak_experiments.arena.statistics.intervals import mean_and_interval, share_and_interval
from durak_experiments.arena.statistics.ratings import ELO, Blame, rate
from durak_experiments.arena.statistics.sequential import Evidence, expected_score
from durak_experiments.arena.tournament import pairings


def luck(random, deals, players):
    """A uniform number for each game. In half of the deals the cards decide, not the players."""
    cards = (random.random((deals, 1)) + np.arange(players) / players) % 1
    return np.where(random.random((deals, 1)) < 0.5, cards, random.random((deals, players)))


def blame_at(members, elos, dice, draws):
    """The table's results. Draws take an equal share from each seat, so the ratings stay true."""
    players, (entrants, seats) = len(members), np.unique(members, return_counts=True)
    weights = seats * np.exp(-np.array(elos)[entrants] / ELO)
    chances = weights / weights.sum() - draws * seats / players
    assert (chances >= 0).all()
    duraks = np.searchsorted(np.cumsum(chances), dice)[:, :, None]
    parts = np.where(duraks == len(entrants), seats, players * (duraks == np.arange(len(entrants))))
    return Blame(entrants, seats, parts.sum(axis=1).astype(np.uint8))


def rating_coverage(elos, players, deals, trials, style="round-robin"):
    random, covered = np.random.default_rng(0), []
    for _ in range(trials):
        # Common deals: a third of them go the same way at every table.
        common, shared = luck(random, deals, players), random.random((deals, 1)) < 1 / 3
        tables = [
            blame_at(members, elos, np.where(shared, common, luck(random, deals, players)), 0.05)
            for members in pairings(len(elos), players, style)
        ]
        ratings, margins = rate(tables, len(elos), anchor=0)
        covered.append((np.abs(ratings - elos) <= margins)[1:])
    return np.mean(covered)


def score_coverage(elo, deals, trials):
    """Of an evaluation's interval, and of a cell's in a tournament's matrix."""
    random, truth, covered = np.random.default_rng(0), expected_score(elo, 2), []
    for _ in range(trials):
        points = blame_at((0, 1), (elo, 0), luck(random, deals, 2), 0.02).parts[:, 1]
        score = mean_and_interval(np.bincount(points, minlength=5).tolist())[1]
        share = share_and_interval(points.astype(float), np.full(deals, 4.0))[1]
        covered.append([low <= truth <= high for low, high in (score, share)])
    return np.mean(covered, axis=0)


def verdicts(elo, trials, alpha=0.05, beta=0.05, players=2, alike=0.0):
    """How often 0 against 20 Elo ends in "better", and its mean number of deals.

    In a share `alike` of the deals both sides play the same moves, as after a small change.
    """
    random, par = np.random.default_rng(0), expected_score(0, players)
    lost = 1 - (par + (expected_score(elo, players) - par) / (1 - alike))
    better = deals = 0
    for _ in range(trials):
        evidence, used = Evidence(par, expected_score(20, players), alpha, beta), None
        while used is None:
            scores = (luck(random, 512, players) >= lost).mean(axis=1)
            used = evidence.add(np.where(random.random(512) < alike, par, scores))
            deals += used or 512
        better += evidence.verdict == "better"
    return better / trials, deals / trials
