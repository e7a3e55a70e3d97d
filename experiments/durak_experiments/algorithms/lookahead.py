"""Policy iteration with one move of lookahead, in which one network plays every seat.

Each likely move is tried. The critic, which sees all hands, judges where it leads, and in a duel
the solver does. So the policy learns about every move that it considers, without the luck of the
rest of the game. The critic learns the same values, corrected by what came of the move that was
played (Retrace; Munos and others, 2016). Both learn from a prioritised replay buffer.

An untrained critic is a poor judge, so a run from random weights begins with PPO, at the defaults
of `selfplay`. It plays only the table with the largest share: among many, games would seldom end
at first, and the critic would learn for good that all are drawn.

A decision is *open* if the mover can name every card. A card is *live* until it is discarded.
"""

from collections import Counter, defaultdict
from types import SimpleNamespace
from typing import Annotated, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from durak_agents import BoundedSolver
from durak_env import Layout, Positions, SettingError
from durak_experiments.algorithms import (
    Decisions,
    Memory,
    Soap,
    Trainer,
    draw,
    next_rows,
    selfplay,
    summed_back,
)

Array = NDArray[Any]


def learn(
    trainer: Trainer,
    *,
    network: Annotated[Any, "unless the run names or shapes another"] = "cards",
    warm_up: Annotated[float, 0, 1, "the share of PPO, if there is no init or teacher"] = 0.2,
    warm_up_rate: Annotated[float, 0, 100, "its rate over cards, in learning_rates"] = 3.0,
    # Playing.
    games: Annotated[int, "games played at once, at each table"] = 512,
    rollout: Annotated[int, "moves in each game of a table, in one rollout"] = 16,
    rollouts: Annotated[int, 1, 100, "in a round, each at a table drawn by its share"] = 2,
    past_share: Annotated[float, 0, 1, "of rollouts, with a snapshot in every other seat"] = 0.125,
    whole_games: Annotated[float, 0, 1, "the share that is learned from the first move on"] = 0.3,
    late_cards: Annotated[int, 0, 52, "the others are, once so few cards are live"] = 24,
    likely: Annotated[float, 1e-6, 1, "a move that has this chance is always tried"] = 0.05,
    try_anyway: Annotated[float, 0, 1, "the least chance that a move is tried"] = 0.12,
    epsilon: Annotated[float, 0, 1, "the chance of playing any move that was tried"] = 0.12,
    # Judging.
    nodes: Annotated[int, 0, 10**9, "that the solver may spend on a duel"] = 1500,
    proof_weight: Annotated[float, 0, 1, "how far a proof moves the critic's estimate"] = 0.75,
    proved_beta: Annotated[
        float, 0, 50, "inverse temperature of open moves, if all are proved"
    ] = 6,
    guessed_beta: Annotated[float, 0, 50, "and if they are not"] = 2.5,
    gae_lambda: float = 0.8,
    gain_size: Annotated[float, 0, 100, "the deviation that other gains are scaled to"] = 0.25,
    stage_cards: Annotated[int, 1, 52, "in stages of so many live cards, each by itself"] = 4,
    spread_memory: Annotated[float, 0, 1, "what a move keeps of a stage's variance"] = 0.995,
    first_spread: Annotated[float, 1e-6, 10, "the deviation that is assumed at first"] = 0.1,
    least_spread: Annotated[float, 1e-6, 10, "and the least that is believed"] = 0.01,
    # Following a teacher.
    teacher: Annotated[str | None, "a network whose policy and critic guide the start"] = None,
    teacher_weight: Annotated[float, 0, 100, "of the loss from its policy"] = 0.5,
    untaught_cards: Annotated[int, 0, 52, "with so few live cards, it is dropped first"] = 10,
    taught_cards: Annotated[int, 1, 99, "with so many, it is followed to the end of the run"] = 32,
    least_teaching: Annotated[float, 1e-6, 1, "the share of the run before it is dropped"] = 0.05,
    # Replaying.
    replay: int = 1_000_000,
    window: Annotated[float, 1e-6, 1, "only this newest share of the run is replayed"] = 1 / 3,
    least_window: Annotated[int, 1, 10**9, "or so many decisions, if that is more"] = 8192,
    uniform: Annotated[float, 1e-3, 1, "the share of samples that ignore priorities"] = 0.15,
    open_priority: Annotated[float, 0, 100, "the weight of an open decision's gains in it"] = 0.06,
    hidden_priority: Annotated[float, 0, 100, "and of another decision's"] = 0.5,
    least_priority: Annotated[float, 0, 100, "what is added to the latter"] = 0.02,
    new_priority: Annotated[float, 0, 100, "the critic's, where its error is not known"] = 0.1,
    # Learning.
    minibatch: int = 1024,
    parts: Annotated[int, 1, 64, "of a minibatch, each from a table drawn by its share"] = 2,
    epochs: Annotated[int, "how often a decision is replayed, on average"] = 1,
    learning_rate: Annotated[float, "of SOAP"] = 3e-3,
    decay: Annotated[float, 1e-6, 1, "the last share of the run, in which it falls to 0"] = 0.8,
    weight_decay: Annotated[float, 0, 100, "of SOAP"] = 0.03,
    beta1: Annotated[float, 0, 0.9999, "its memory of the gradient"] = 0.9,
    beta2: Annotated[float, 0, 0.9999, "and of its square"] = 0.99,
    period: Annotated[int, 1, 10**6, "its steps of warm-up, and between turns of its bases"] = 20,
    entropy: float = 0.05,
    final_entropy: Annotated[float, 0, 1, "the share of `entropy` that is left at the end"] = 0.2,
    open_entropy: Annotated[float, 0, 1, "the share of it that open decisions get"] = 0.2,
    value_weight: Annotated[float, 0, 100, "of the critic's loss"] = 3.0,
    belief_weight: Annotated[float, 0, 100, "of the belief's loss"] = 0.1,
    max_norm: Annotated[float, 0, 1e6, "the gradient is clipped to this length"] = 2.0,
) -> None:
    args = SimpleNamespace(**locals())
    trainer.refuse("opponents", "reward")
    if taught_cards <= untaught_cards:
        raise SettingError("taught_cards must be more than untaught_cards")
    trainer.require_critic()
    trainer.require_room(replay=replay)
    optimiser = Soap(
        trainer.network.parameters(), learning_rate, weight_decay, (beta1, beta2), period
    )
    phase = {"looks_ahead": np.array(False)}  # A longer budget must not bring PPO back.
    trainer.begin(optimiser, heads=["critic", "belief"], parallel=True, phase=phase)
    actors = [TablePlayer(trainer, table, args) for table in range(len(trainer.tables))]
    if teacher and not any(actor.teacher for actor in actors):
        raise SettingError(f"the teacher {teacher} was trained on none of this run's tables")

    warm_up *= not (teacher or trainer.settings.init or phase["looks_ahead"])
    ppo = SimpleNamespace(**selfplay.learn.__kwdefaults__ or {})
    first_rate = learning_rate * (warm_up_rate if trainer.settings.network == "cards" else 1)

    def play(spent: float, lots: np.random.Generator) -> int:
        actor, later_half = actors[lots.choice(len(actors), p=trainer.shares)], trainer.snapshots()
        later_half, past = later_half[len(later_half) // 2 :], None
        if lots.random() < past_share and later_half:
            past = later_half[trainer.random.integers(len(later_half))]
        return actor.play(spent, past)

    remembered = min(replay, max(int(window * trainer.steps), least_window))
    trainer.refill(
        remembered, lambda spent: remembered if spent < warm_up else play(spent, trainer.random)
    )

    for spent in trainer.rounds(decay=decay):
        lots = trainer.shared_random  # so that no process waits long for a slower table
        if spent < warm_up:
            optimiser.param_groups[0]["lr"] = np.interp(
                spent, [warm_up / 2, warm_up], [first_rate, learning_rate]
            )
            games_of_one = actors[trainer.shares.argmax()].games
            trainer.report(selfplay.ppo_round(trainer, games_of_one, spent / warm_up, ppo))
            continue
        phase["looks_ahead"] = np.array(True)
        added = sum(play(spent, lots) for _ in range(rollouts))
        exploring = entropy * (1 - (1 - final_entropy) * spent)
        ready = trainer.shares * [len(actor.memory) > 0 for actor in actors]

        for _ in range(max(1, round(epochs * added / minibatch))):
            terms: dict[str, Any] = defaultdict(float)
            for table, count in Counter(
                lots.choice(len(actors), parts, p=ready / ready.sum())
            ).items():
                size = max(1, count * minibatch // parts)
                for_policy, for_critic = actors[table].samples(size, trainer.steps + added)
                for name, term in losses(trainer, for_policy, for_critic, exploring, args).items():
                    terms[name] += term * count / parts
            loss = terms["policy_loss"] + value_weight * terms["value_loss"]
            trainer.update(loss + belief_weight * terms["belief_loss"], max_norm=max_norm, **terms)
        trainer.report(added)


def losses(
    trainer: Trainer, batch: Decisions, for_critic: Decisions, exploring: float, args: Any
) -> dict[str, Tensor]:
    tensor, said = trainer.tensor, trainer.network(batch, training=True)
    gains, weights = tensor(batch.gains), tensor(batch.weight)
    logs = said.logits.masked_fill(gains.isnan(), -1e9).log_softmax(1)  # among the tried moves
    gains, chances = gains.nan_to_num(), logs.exp()
    entropy = -(chances * logs).sum(1)

    # With hidden cards a gain is one sample of many, and only a loss that is linear in it seeks
    # the best mean. Without, a logarithm also mends the mistakes that the policy is sure of.
    when_open = -(logs + gains).logsumexp(1) - args.open_entropy * exploring * entropy
    when_hidden = -(chances * gains).sum(1) - exploring * entropy
    taught = -args.teacher_weight * (tensor(batch.taught) * said.logits.log_softmax(1)).sum(1)
    loss = when_open.where(tensor(batch.is_open), when_hidden.lerp(taught, tensor(batch.teaching)))

    errors = trainer.network(for_critic, training=True).value_errors(for_critic.returns)
    return {
        "policy_loss": (weights * loss).mean(),
        "entropy": (weights * entropy).mean(),
        "belief_loss": said.belief_loss,
        "value_loss": (tensor(for_critic.weight) * errors).mean(),
    }


class TablePlayer:
    """Plays the games of one table into its replay buffer."""

    def __init__(self, trainer: Trainer, table: int, args: Any) -> None:
        self.trainer, self.args, self.random = trainer, args, trainer.random
        self.rules, self.share = trainer.tables[table], trainer.shares[table]
        self.games, self.layout = (
            trainer.games(args.games, table=table),
            Layout(self.rules, state=True),
        )
        self.teacher: Any = args.teacher and trainer.evaluator(args.teacher, self.rules)
        self.memory = Memory(1 + int(self.share * args.replay))
        # What the critic said of each game's position, a move ago.
        self.foreseen = np.full((args.games, self.rules.players), np.nan, np.float32)
        self.is_whole = self.random.random(args.games) < args.whole_games
        # By stage: a fading sum of the gains' variances, and of their count.
        stages = self.rules.deck // args.stage_cards + 1
        self.variances = np.full((2, stages), [[args.first_spread**2], [1.0]])

    def samples(self, count: int, steps: int) -> list[Decisions]:
        """For the policy and for the critic. A network learns a short window's rare mistakes by
        heart, and a long one's labels are stale.
        """
        newest = max(int(self.args.window * self.share * steps), self.args.least_window)
        how = {"newest": newest, "uniform": self.args.uniform}
        names = "policy_priority", "critic_priority"
        return [self.memory.sample(count, self.random, priority=name, **how) for name in names]

    @torch.no_grad()
    def play(self, spent: float, snapshot: Any) -> int:
        """Play a rollout, with any `snapshot` in every other seat. Count the new samples."""
        past, solver = snapshot and self.trainer.evaluator(snapshot, self.rules), BoundedSolver()
        rows = Decisions.join([self.move(spent, past, solver) for _ in range(self.args.rollout)])
        # Retrace: a position is worth the mean of its moves, put right by what came of one of them.
        later = next_rows(rows.game)
        traces = (rows.trace * (later >= 0))[:, None]
        returns = summed_back(rows.expected - traces * rows.after, traces, later)
        errors = np.nan_to_num(abs(returns - rows.foreseen).max(1), nan=self.args.new_priority)
        kept = "state", "seat", "gains", "is_open", "taught", "teaching", "policy_priority"
        samples = rows.seen().having(**{name: rows.columns[name] for name in kept})
        self.memory.add(samples.having(returns=returns, critic_priority=errors), self.random)
        return len(rows)

    def move(self, spent: float, past: Any, solver: BoundedSolver) -> Decisions:
        """Make one move in every game, and return the decisions to learn from."""
        args, seen, positions = self.args, self.games.look(), self.games.positions()
        fields, everyone = self.layout.split(seen.state), np.arange(len(seen))
        live = self.rules.deck - fields["discards"].sum(axis=1)
        is_open = (fields["talon_size"] <= 1) & (fields["still_in"].sum(axis=1) == 2)
        own = self.trainer.network.logits(seen).double().softmax(1).cpu().numpy()

        # The teacher's word fades over the run, and first where few cards are left.
        lasts = (live - args.untaught_cards) / (args.taught_cards - args.untaught_cards)
        teaching = (1 - spent / lasts.clip(args.least_teaching, 1)).clip(0)
        teaching *= ~is_open * bool(self.teacher)
        taught = self.teacher.priors(positions, teaching > 0) if self.teacher else 0 * own
        chances = own + teaching[:, None] * (taught - own)
        if past:
            is_past = seen.seat % 2 == everyone % 2
            chances[is_past] = past.priors(positions, is_past)[is_past]

        actions = draw(chances, self.random)
        is_tried = self.random.random(chances.shape) < chances / args.likely + args.try_anyway
        is_tried &= seen.action_mask > 0
        is_tried[everyone, actions] = True
        # Most of what can be gained lies late in a game. The first is there so that some always is.
        kept = np.flatnonzero(self.is_whole | (live <= args.late_cards) | (everyone == 0))
        seen = seen.having(live=live, is_open=is_open, teaching=teaching, foreseen=self.foreseen)
        seen = seen.having(own=own, taught=taught, chances=chances, is_tried=is_tried)
        judged = self.judge(seen[kept], positions[kept], solver)
        actions[kept], self.foreseen[kept] = judged.action, judged.estimate

        ended = self.games.step(actions).ended
        self.is_whole[ended] = self.random.random(ended.sum()) < args.whole_games
        self.foreseen[ended] = np.nan
        return judged

    def judge(self, seen: Decisions, positions: Positions, solver: BoundedSolver) -> Decisions:
        """Value the moves that are tried by where they lead, and choose one in each game."""
        args, is_tried, here = self.args, seen.is_tried, np.arange(len(seen))
        rows, actions = np.nonzero(is_tried)
        after = positions[rows]
        after.step(actions)
        estimates, going = after.rewards, ~after.is_over
        if going.any():
            said = self.trainer.network(self.trainer.decisions(after[going]))
            estimates[going] = said.values.cpu().numpy()
        values, asked = estimates.copy(), seen.teaching[rows] > 0
        if asked.any() and self.teacher.has_values:
            teaching = seen.teaching[rows[asked], None]
            values[asked] += teaching * (self.teacher.values(after[asked]) - values[asked])
        is_final = solver.correct(after, values, args.nodes, args.proof_weight) | after.is_over
        worth = np.zeros(is_tried.shape)
        worth[is_tried] = values[np.arange(len(rows)), seen.seat[rows]]

        # Where all cards are known, a move's odds grow by e to the power of beta times its worth.
        is_proved = np.bincount(rows, ~is_final) == 0
        beta = np.where(is_proved, args.proved_beta, args.guessed_beta) * seen.is_open
        beta *= 2 / (1 + max(self.rules.rewards(0)))  # as if a win were worth 1
        better = shares(seen.chances * np.exp(beta[:, None] * worth), is_tried)
        expected = np.zeros((len(seen), self.rules.players), np.float32)
        np.add.at(expected, rows, (better[is_tried][:, None] * values).astype(np.float32))
        gains = (worth - expected[here, seen.seat, None]) * is_tried
        scales = self.scales(seen, (better * gains**2).sum(axis=1))
        gains *= np.where(seen.is_open, beta, scales)[:, None]

        behaviour = better + args.epsilon * (shares(1.0, is_tried) - better)
        chosen = draw(behaviour, self.random)
        move = np.flatnonzero(actions == chosen[rows])
        trace = np.minimum(better[here, chosen] / behaviour[here, chosen], 1) * ~is_final[move]
        return seen.having(
            action=chosen,
            expected=expected,
            estimate=estimates[move],
            after=values[move],
            trace=trace * args.gae_lambda * (1 - seen.teaching),
            gains=np.where(is_tried, gains, np.nan).astype(np.float16),
            taught=seen.taught.astype(np.float16),
            policy_priority=self.priorities(seen, gains, better).astype(np.float32),
        )

    def scales(self, seen: Decisions, variances: Array) -> Array:
        """What brings the gains to one size: early in a game they are far smaller than late."""
        args, stages, counted = self.args, seen.live // self.args.stage_cards, ~seen.is_open
        self.variances *= args.spread_memory
        for total, added in zip(self.variances, (variances * counted, counted), strict=True):
            total += np.bincount(stages, added, len(total))
        spreads = np.sqrt(self.variances[0] / (self.variances[1] + 1e-9))
        return args.gain_size / spreads[stages].clip(args.least_spread)

    def priorities(self, seen: Decisions, gains: Array, better: Array) -> Array:
        """About how large the policy's gradient is, now or after it has changed a little."""
        args, own = self.args, shares(seen.own, seen.is_tried)
        soft = shares(np.sqrt(own), seen.is_tried)
        at_stake = (soft * abs(gains - (soft * gains).sum(axis=1, keepdims=True))).sum(axis=1)
        when_open = abs(better - own).sum(axis=1) + args.open_priority * at_stake
        when_hidden = args.hidden_priority * at_stake + args.least_priority
        taught = args.teacher_weight * (abs(seen.taught - seen.own) * seen.is_tried).sum(axis=1)
        return np.where(
            seen.is_open, when_open, when_hidden + seen.teaching * (taught - when_hidden)
        )


def shares(odds: Array | float, is_tried: Array) -> Array:
    """`odds` as probabilities among the moves that are tried."""
    kept = (odds + 1e-12) * is_tried
    return kept / kept.sum(axis=1, keepdims=True)
