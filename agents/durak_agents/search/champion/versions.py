"""The versions of `champion`: one search, with a record of settings for each.

A released version keeps its moves, so a new field needs a default that changes nothing.
"""

from dataclasses import dataclass, replace

from durak_env import Rules


@dataclass(frozen=True)
class TreeSettings:
    """For the late game: `Lines` that end in solved duels, in place of a playout for each world."""

    few_hidden: int = 3  # With two players and so short a talon, the worlds come in one round,
    few_hidden_rounds: int = 4  # which is as large as so many others.
    pair_lines: int = 1  # for each world, with two players
    short_talon: int = 5  # With at most so many cards in the talon,
    short_talon_lines: int = 4  # two players get this many.
    crowd_lines: int = 2  # for each world, with more players
    open_lines: float = 120  # in all, once every card is known
    prior_power: float = 0.5  # Priors are raised to it, as a network is surer than it should be.
    # Inverse temperatures, by which the players lean from the priors to the moves that serve them.
    own_beta: float = 8.0  # for the searcher
    others_beta: float = 6.0  # for one opponent who knows every card; it is shared among several,
    talon_doubt: float = 0.5  # and each hidden card of the talon counts as this much of another
    open_beta: float = 2.0  # Where no win is proved, the hope is that the other player errs.
    # The solver sees the leaves that matter most, in passes of so many leaves and nodes for each.
    passes: tuple[tuple[int, int], ...] = ((96, 500), (24, 2500), (4, 10_000))
    least_chance: float = 0.02  # is added to a leaf's chance, to rank it for the solver
    least_doubt: float = 0.1  # and this to the variance of its result
    proof_weight: float = 0.9  # how far a proof moves the critic's estimate
    memo_entries: int = 2**17


@dataclass(frozen=True)
class Version:
    network: str
    worlds: int = 72  # deals of the hidden cards for a move, by default
    worlds_in_a_round: int = 24  # After each round, the moves that have fallen behind are dropped.
    sweeps: int | None = 6  # of `View.sampler`, with its own network; any other is sampled exactly
    nodes_per_world: int = 5000  # for the solver, once every card is known
    iterations_per_world: int = 10  # for `ismcts`, where the network cannot judge
    breaks_cycles: bool = False  # whether it varies its moves in a game that goes in circles

    # A game is late with two players and so short a talon, or else with so few cards in play.
    late_talon: int = 10
    late_cards: int = 24
    late_cards_of_a_pair: int = 24
    # Before that, only two players are searched, from this talon on. None is to search all moves.
    searched_talon: int | None = None
    # The bouts that a playout may last. The nearer the end, the more the critic overlooks.
    early_bouts: int = 1
    late_bouts: int = 3
    late_pair_bouts: int = 6
    open_bouts: int = 12

    contenders: int = 4  # The network's favourite moves are tried,
    logit_margin: float = 6.0  # if their logits are within this of the best.
    late_pair_logit_margin: float = 6.0
    trust: float = 0.004  # A logit is worth this much reward,
    trust_in_noise: float = 2.0  # and this times the variance of the playouts' means besides.
    patience: float = 0.7  # times the root of log(worlds): the standard errors a move may trail by

    proving_talon: int = 4  # From here on, the solver sees the duels in which playouts end,
    proof_nodes: int = 2000  # for so many nodes each.
    proof_weight: float = 0.75  # Opponents err, so of two lost duels one may still be better.
    tree: TreeSettings | None = None

    # Those that a `Lookahead` takes in place of these, with more than two players.
    three_or_four: "Version | None" = None
    five_or_more: "Version | None" = None
    teams: "Version | None" = None

    def for_rules(self, rules: Rules) -> "Version":
        if rules.players == 2:
            return self
        by_players = self.three_or_four if rules.players <= 4 else self.five_or_more
        return (self.teams if rules.teams else by_players) or self


_V3 = Version(
    "net-v3",
    nodes_per_world=10_000,
    breaks_cycles=True,
    late_talon=8,
    late_cards=26,
    late_cards_of_a_pair=0,
    searched_talon=18,
    early_bouts=2,  # One bout shows little that is new, and three add mostly noise.
    open_bouts=2,
    logit_margin=4.5,
    late_pair_logit_margin=7.5,  # Late, a move that the network dislikes is often the best.
    trust_in_noise=0.75,
    tree=TreeSettings(),
)
# Wide margins gain the most: even a move that the network all but rules out may be the best.
_V4 = replace(
    _V3,
    network="net-v4",
    late_pair_bouts=4,
    logit_margin=10.0,
    late_pair_logit_margin=14.0,
    tree=TreeSettings(crowd_lines=1),  # A second line takes longer, and finds no better moves.
)

VERSIONS = {
    "champion-v1": Version("net-v1"),
    "champion-v2": Version("net-v2"),
    "champion-v3": _V3,
    "champion-v4": replace(
        _V4,
        three_or_four=replace(_V4, late_cards=32, logit_margin=16.0),
        five_or_more=replace(_V4, late_cards=36, logit_margin=13.0),
        teams=replace(_V4, late_cards=32, logit_margin=13.0, contenders=3),
    ),
}
