"""Policy iteration with one move of lookahead, in which one network plays every seat.

Each likely move is tried. The critic, which sees all hands, judges where it leads, and in a duel
the solver does. So the policy learns about every move that it considers, without the luck of the
rest of the game.
"""

import functools
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from durak_agents import load
from durak_agents.evaluator import Evaluator
from durak_agents.networks import contract
from durak_agents.networks.model import Model
from durak_env import Layout, ModelError, Rules, SettingError
from durak_experiments.training.belief import surprise
from durak_experiments.training.lookahead import asking
from durak_experiments.training.lookahead.memory import CRITIC, POLICY, Lessons
from durak_experiments.training.lookahead.table import Table
from durak_experiments.training.run import Run
from durak_experiments.training.settings import games_by_rules
from durak_experiments.training.soap import Soap

_ROLLOUTS = 2  # in a round, each at a table drawn by its share
_PARTS = 2  # of a minibatch, likewise
_AGAINST_THE_PAST = 0.125  # of the rollouts
_ILLEGAL = -1e4  # as a logit
_CRITIC_WEIGHT, _TEACHER_WEIGHT, _BELIEF_WEIGHT = 3.0, 0.5, 0.1


def learn(run: Run) -> None:
    settings, network = run.settings, run.trainee.network()
    if not contract.has_critic(network) or contract.reads_tokens(network):
        raise ModelError(
            "algo lookahead needs a network that has critic(inputs, hidden) and reads no tokens; "
            f"change {type(network).__name__}, or use algo selfplay"
        )
    shares = np.array([games for _, games in games_by_rules(settings, 10**6)], float)
    shares /= shares.sum()
    teachers = _teachers(settings.teacher, run.rules)
    optimiser = Soap(network.parameters(), weight_decay=0.03)
    seed = run.begin(network, optimiser)
    tables = [
        Table(run, rules, shares[k], teachers[k], seed + (k << 32))
        for k, rules in enumerate(run.rules)
    ]
    # All processes draw the same tables, so that none waits long for another.
    random, lots = np.random.default_rng(seed), np.random.default_rng(run.processes.follow(seed))

    for spent in run.rounds():
        optimiser.param_groups[0]["lr"] = settings.learning_rate * min(1, 1.25 * (1 - spent))
        entropy_weight = settings.entropy * (1 - 0.8 * spent)

        # Play.
        network.eval()
        studied = 0
        for k in lots.choice(len(tables), _ROLLOUTS, p=shares):
            past = _past(run, random) if lots.random() < _AGAINST_THE_PAST else None
            studied += tables[k].study(network, past, spent)

        # Learn.
        network.train()
        figures = defaultdict(list)
        ready = shares * [table.memory.added > 0 for table in tables]
        steps = run.processes.follow(max(1, round(settings.epochs * studied / settings.minibatch)))
        for _ in range(steps):
            optimiser.zero_grad()
            for k, parts in Counter(
                lots.choice(len(tables), _PARTS, p=ready / ready.sum())
            ).items():
                layout, size = tables[k].layout, parts * settings.minibatch // _PARTS
                draw = tables[k].memory.draw
                lessons, weights = draw(POLICY, size, random)
                losses = policy_losses(network, layout, lessons, weights, entropy_weight)
                losses["value_loss"] = value_loss(network, layout, *draw(CRITIC, size, random))
                losses["loss"] = (
                    losses["policy_loss"]
                    + _CRITIC_WEIGHT * losses["value_loss"]
                    + _BELIEF_WEIGHT * losses.get("belief_loss", 0)
                )
                (losses["loss"] * parts / _PARTS).backward()
                for name, loss in losses.items():
                    figures[name].append(loss.item())
            run.processes.average_gradients(network.parameters())
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step()

        run.report(studied, {name: float(np.mean(logged)) for name, logged in figures.items()})


def policy_losses(
    network: Any, layout: Layout, lessons: Lessons, weights: Any, entropy_weight: float
) -> dict[str, Tensor]:
    seen = asking.observed(layout, lessons.state, lessons.action_mask)
    said = asking.policy(network, seen)
    tensor = functools.partial(torch.as_tensor, device=said["logits"].device)
    gains, teaching, weights = (
        tensor(lessons.gains).float(),
        tensor(lessons.teaching),
        tensor(weights),
    )
    of_legal = said["logits"].masked_fill(tensor(lessons.action_mask == 0), _ILLEGAL).log_softmax(1)
    of_tried = said["logits"].masked_fill(gains.isnan(), _ILLEGAL).log_softmax(1)
    gains, chances = gains.nan_to_num(), of_tried.exp()
    entropy = -(chances * of_tried).sum(1)

    # With hidden cards a gain is one sample of many, and only a loss that is linear in it seeks
    # the best mean. Without, a logarithm also mends the mistakes that the policy is sure of.
    when_open = -(of_tried + gains).logsumexp(1) - 0.2 * entropy_weight * entropy
    when_hidden = -(chances * gains).sum(1) - entropy_weight * entropy
    from_teacher = -_TEACHER_WEIGHT * (tensor(lessons.taught) * of_legal).sum(1)
    loss = torch.where(tensor(lessons.is_open), when_open, when_hidden.lerp(from_teacher, teaching))

    losses = {"policy_loss": (weights * loss).mean(), "entropy": (weights * entropy).mean()}
    if "belief" in said:
        total, cards = surprise(said["belief"], seen)
        losses["belief_loss"] = total / max(cards, 1)
    return losses


def value_loss(network: Any, layout: Layout, lessons: Lessons, weights: Any) -> Tensor:
    values = asking.critic(network, asking.observed(layout, lessons.state, lessons.action_mask))
    errors = (values - torch.as_tensor(lessons.values).to(values)).square().mean(1)
    return (torch.as_tensor(weights).to(values) * errors).mean()


def _teachers(name: str | None, tables: tuple[Rules, ...]) -> list[Evaluator | None]:
    """The teacher at each table that it was trained on."""
    if name is None:
        return [None] * len(tables)
    evaluator: Any = getattr(load(name), "evaluator", None)
    if evaluator is None:
        raise SettingError(f"the teacher must be a network, such as net or a run; not {name}")
    found = [None if evaluator.model.outside_rules(rules) else evaluator for rules in tables]
    if not any(found):
        raise SettingError(f"the teacher {name} was trained on none of this run's tables")
    return found


def _past(run: Run, random: np.random.Generator) -> Evaluator | None:
    """One of the later half of the run's snapshots."""
    curve = run.processes.follow([point["steps"] for point in run.progress.curve[1:]])
    if (
        not curve
        or not (path := run.folder.snapshot(random.choice(curve[len(curve) // 2 :]))).exists()
    ):
        return None
    return run.trainee.agent(Model.read(path)).evaluator
