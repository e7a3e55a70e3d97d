"""PPO in which one network plays every seat that no fixed opponent holds."""

import functools
from collections import defaultdict

import numpy as np
import torch

from durak_agents.networks import choice
from durak_env.core import MAX_PLAYERS
from durak_experiments.training.run import Run
from durak_experiments.training.selfplay.games import Games, join, typical_sight
from durak_experiments.training.selfplay.networks import Networks, fastest_dtype, log_softmax
from durak_experiments.training.selfplay.returns import seat_returns


def learn(run: Run) -> None:
    settings, device = run.settings, run.processes.device
    dtype = fastest_dtype(device)
    fast = functools.partial(torch.autocast, device.type, dtype, enabled=dtype != torch.float32)
    tensor = functools.partial(torch.as_tensor, device=device)

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(settings.seed)
        networks = Networks(typical_sight(run), settings.rules.deck, settings.width, settings.depth)
    networks.load_model_weights(run.initial_weights(networks.model_weights()))
    networks.to(device)
    optimiser = torch.optim.Adam(networks.parameters(), betas=(0.9, 0.99), eps=1e-6, fused=True)
    seed = run.begin(networks, optimiser, networks.model_weights)
    random = np.random.default_rng(seed)
    games = Games(run, settings.games, seed, dtype, settings.opponents)
    seated = tensor(np.arange(MAX_PLAYERS) < games.players[:, None])

    for spent in run.rounds():
        optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - spent)
        entropy_weight = settings.entropy * (1 - 0.8 * spent)

        # Play. The last look is only for the critic's estimate of the games that go on.
        sights, chosen, old_chances, values, movers, rewards, ended = [], [], [], [], [], [], []
        with torch.no_grad(), fast():
            for step in range(settings.rollout + 1):
                sight, rows, actions, to_play = games.look()
                values.append(networks.values(sight.positions, sight.secrets).cpu().numpy())
                movers.append(to_play)
                if step == settings.rollout:
                    break
                read = networks.read(sight.positions)
                logits = networks.logits(read, sight.moves, sight.rows).cpu().numpy()
                chances = choice.chances(logits, rows, 1.0)
                picks = choice.draw(chances, rows, random.integers(2**63, size=games.size))
                reward, over = games.step(actions[picks])
                sights.append(sight)
                chosen.append(tensor(np.bincount(picks, minlength=len(rows)) > 0))
                old_chances.append(chances[picks])
                rewards.append(reward)
                ended.append(over)

        # Judge each decision by what followed for the seat that made it.
        estimates = np.stack(values)
        returns = seat_returns(
            estimates,
            np.stack(movers),
            np.stack(rewards),
            np.stack(ended),
            games.players,
            settings.gamma,
            settings.gae_lambda,
        )
        gains = returns[..., 0] - estimates[:-1, :, 0]
        advantages = tensor((gains - gains.mean()) / (gains.std() + 1e-8))
        old_logs, targets = tensor(np.log(old_chances), dtype=torch.float32), tensor(returns)

        # Learn. A minibatch is whole steps, so that its decisions come from different games.
        figures = defaultdict(list)
        parts = max(1, settings.rollout // max(1, settings.minibatch // games.size))
        for _ in range(settings.epochs):
            for steps in np.array_split(random.permutation(settings.rollout), parts):
                sight = join([sights[step] for step in steps])
                size = len(sight.positions)
                with fast():
                    read = networks.read(sight.positions)
                    scores = networks.logits(read, sight.moves, sight.rows)
                    surprise = networks.surprise(read, sight)
                    predicted = networks.values(sight.positions, sight.secrets)
                logs = log_softmax(scores, sight.rows, size)
                change = logs[torch.cat([chosen[step] for step in steps])] - old_logs[steps].ravel()
                ratio, advantage = change.exp(), advantages[steps].ravel()
                clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)

                policy_loss = -torch.min(ratio * advantage, clipped * advantage).mean()
                entropy = -(logs.exp() * logs).sum() / size
                errors = (predicted.view_as(targets[steps]) - targets[steps]) * seated
                value_loss = errors.square().sum() / (len(steps) * seated.sum())
                # Nothing else holds the logits near zero, and bfloat16 blurs large ones.
                drift = (scores - logs).square().mean()
                loss = policy_loss - entropy_weight * entropy + value_loss + surprise + 1e-3 * drift

                optimiser.zero_grad()
                loss.backward()
                run.processes.average_gradients(networks.parameters())
                torch.nn.utils.clip_grad_norm_(networks.parameters(), 1.0)
                optimiser.step()

                figures["loss"].append(loss.item())
                figures["value_loss"].append(value_loss.item())
                figures["belief_loss"].append(surprise.item())
                figures["entropy"].append(entropy.item())
                figures["approx_kl"].append((ratio - 1 - change).mean().item())

        means = {name: float(np.mean(logged)) for name, logged in figures.items()}
        run.report(settings.rollout * games.size, means)
    games.close()
