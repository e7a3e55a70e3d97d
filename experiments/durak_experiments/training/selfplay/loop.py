"""PPO in which one network plays every seat that no fixed opponent holds."""

import functools
from collections import defaultdict

import numpy as np
import torch

from durak_agents.networks import choice
from durak_env.core import MAX_PLAYERS
from durak_experiments.training.run import Run
from durak_experiments.training.selfplay.games import Games
from durak_experiments.training.selfplay.learner import Learner, log_softmax
from durak_experiments.training.selfplay.returns import last_own_estimates, seat_returns


def learn(run: Run) -> None:
    settings = run.settings
    tensor = functools.partial(torch.as_tensor, device=run.processes.device)

    learner = Learner(run)
    optimiser = torch.optim.Adam(learner.parameters(), betas=(0.9, 0.99), eps=1e-6, fused=True)
    seed = run.begin(learner.saved(), optimiser)
    random = np.random.default_rng(seed)
    games = Games(run, seed)
    valued_seats = games.players if learner.values_every_seat else np.ones_like(games.players)
    is_valued = tensor(np.arange(MAX_PLAYERS) < valued_seats[:, None])

    for spent in run.rounds():
        optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - spent)
        entropy_weight = settings.entropy * (1 - 0.8 * spent)

        # Play. The last look is only for the critic's estimate of the games that go on.
        looks, actions, old_chances, values, movers, rewards, ended = [], [], [], [], [], [], []
        learner.eval()
        with torch.no_grad():
            for step in range(settings.rollout + 1):
                tables, to_play = games.look()
                movers.append(to_play)
                if step == settings.rollout:
                    values.append(learner.values(tables).cpu().numpy())
                    break
                said = learner(tables)
                chances = choice.chances(said.logits.cpu().numpy(), said.rows, 1.0)
                picks = choice.draw(chances, said.rows, random.integers(2**63, size=games.size))
                reward, over = games.step(said.actions[picks])
                looks.append(tables)
                actions.append(said.actions[picks])
                old_chances.append(chances[picks])
                values.append(said.values.cpu().numpy())
                rewards.append(reward)
                ended.append(over)

        # Judge each decision by what followed for the seat that made it.
        estimates, seats, endings = np.stack(values), np.stack(movers), np.stack(ended)
        if not learner.values_every_seat:
            estimates[-1] = last_own_estimates(estimates[..., 0], seats, endings, games.players)
        returns = seat_returns(
            estimates,
            seats,
            np.stack(rewards),
            endings,
            games.players,
            settings.gamma,
            settings.gae_lambda,
        )
        gains = (returns[..., 0] - estimates[:-1, :, 0]).ravel()
        advantages = tensor((gains - gains.mean()) / (gains.std() + 1e-8))
        old_logs = tensor(np.log(old_chances).ravel(), dtype=torch.float32)
        targets, played = tensor(returns).flatten(0, 1), np.concatenate(actions)

        # Learn. A minibatch is whole steps, so that its decisions come from different games.
        figures = defaultdict(list)
        parts = max(1, settings.rollout // max(1, settings.minibatch // games.size))
        learner.train()
        for _ in range(settings.epochs):
            for steps in np.array_split(random.permutation(settings.rollout), parts):
                tables, which = games.gather(looks, steps)
                said = learner(tables)
                logs = log_softmax(said.logits, tensor(said.rows), len(which))
                chosen = np.flatnonzero(said.actions == played[which][said.rows])
                change = logs[chosen] - old_logs[which]
                ratio, advantage = change.exp(), advantages[which]
                clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)

                policy_loss = -torch.min(ratio * advantage, clipped * advantage).mean()
                entropy = -(logs.exp() * logs).sum() / len(which)
                target, counted = targets[which], is_valued[which % games.size]
                value_loss = ((said.values - target) * counted).square().sum() / counted.sum()
                if said.own_values is not None:
                    value_loss = value_loss + (said.own_values - target[:, 0]).square().mean()
                # Nothing else holds the logits near zero, and bfloat16 blurs large ones.
                drift = (said.logits - logs).square().mean()
                loss = policy_loss - entropy_weight * entropy + value_loss + said.surprise
                loss = loss + 1e-3 * drift

                optimiser.zero_grad()
                loss.backward()
                run.processes.average_gradients(learner.parameters())
                torch.nn.utils.clip_grad_norm_(learner.parameters(), 1.0)
                optimiser.step()

                figures["loss"].append(loss.item())
                figures["value_loss"].append(value_loss.item())
                figures["belief_loss"].append(said.surprise.item())
                figures["entropy"].append(entropy.item())
                figures["approx_kl"].append((ratio - 1 - change).mean().item())

        means = {name: float(np.mean(logged)) for name, logged in figures.items()}
        run.report(settings.rollout * games.size, means)
    games.close()
