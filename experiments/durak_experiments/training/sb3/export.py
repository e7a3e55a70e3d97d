"""From a Stable-Baselines3 policy to the project's model format."""

import dataclasses
import inspect
import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from durak_agents.internal.models import POLICY, RAW, FlatBackend, Model, sample
from durak_agents.internal.names import function_name, reported_as
from durak_env import DurakVectorEnv, Layout, Observer, Rules
from durak_env.errors import ModelError
from durak_env.files import creating, user_path
from durak_experiments.training.sb3.normalizing import fold_normalizer
from durak_experiments.training.tables import blank_model

_GAMES, _STEPS = 8, 128  # 1,024 decisions are compared.
_ROUNDING = 1e-3  # of the largest logit


def named_weights(policy: Any) -> dict[str, Any]:
    """The tensors of an `MlpPolicy`, by the names that `FlatBackend` reads."""
    extractor = policy.mlp_extractor
    stacks = {
        "trunk": extractor.policy_net,
        "actions": [policy.action_net],
        "value": [*extractor.value_net, policy.value_net],
    }
    return {
        f"{stack}.{depth}.{name}": tensor
        for stack, modules in stacks.items()
        for depth, layer in enumerate(module for module in modules if hasattr(module, "weight"))
        for name, tensor in layer.named_parameters()
    }


def _activation_of(policy: Any) -> str:
    """`relu` or `tanh`, if the policy holds nothing that `named_weights` would leave out."""
    activation = getattr(getattr(policy, "activation_fn", None), "__name__", "")
    plain = "only a MaskablePPO or PPO with a plain MlpPolicy, ReLU or Tanh, exports"
    if activation not in ("ReLU", "Tanh") or not hasattr(policy, "mlp_extractor"):
        raise ModelError(plain)
    parts = {type(module).__name__ for module in list(policy.modules())[1:]}
    known = {"FlattenExtractor", "Flatten", "MlpExtractor", "Sequential", "Linear", activation}
    if others := sorted(parts - known):
        raise ModelError(
            f"{plain}, and this one has {', '.join(others)}; give it an act(view) of its own "
            "to use it as an agent"
        )
    if len(named_weights(policy)) != len(list(policy.parameters())):
        raise ModelError(f"{plain}, and this one has further weights")
    return activation.lower()


def _require_same_player(trained: Any, model: Model, features: Callable[..., Any] | None) -> None:
    """A subclass may change any of the ways in which a policy is asked, so all are compared."""
    import torch

    rules, policy = model.rules[0], trained.policy
    seen = sample(Layout(rules, model.history), features, False, _GAMES, _STEPS)
    is_masked = "action_masks" in inspect.signature(trained.predict).parameters
    allowed = seen.action_mask if is_masked else np.ones_like(seen.action_mask)
    legal = allowed > 0
    masks = {"action_masks": legal} if is_masked else {}
    logits = np.full(legal.shape, -np.inf)
    logits[legal] = FlatBackend(model).scores(
        model.encoder(rules).encode(seen.observation, allowed)
    )
    ours = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)

    with torch.no_grad(), reported_as(ModelError, f"cannot ask {type(policy).__name__} for moves"):
        predicted, _ = trained.predict(seen.observation, deterministic=True, **masks)
        inputs, _ = policy.obs_to_tensor(seen.observation)
        chosen, _, stated = (t.cpu().numpy() for t in policy(inputs, deterministic=True, **masks))
        theirs = policy.get_distribution(inputs, **masks).distribution.logits.cpu().numpy()
        rows, best = np.arange(len(ours)), ours.max(axis=1)
        gaps = [theirs[legal] - ours[legal], stated - best]
        gaps += [ours[rows, actions] - best for actions in (predicted, chosen)]
    if not abs(np.concatenate(gaps)).max() <= _ROUNDING * abs(logits[legal]).max() + 1e-5:
        raise ModelError(
            f"{type(policy).__name__} plays otherwise than its layers alone, which are all that a "
            "model file holds, so nothing was written; give it an act(view) of its own to use it "
            "as an agent, or wrap it as a network for export_onnx"
        )


def export_sb3(
    model: Any,
    path: str | os.PathLike[str],
    rules: Rules,
    *,
    history: int = 0,
    features: Callable[..., Any] | None = None,
    normalizer: Any = None,
) -> None:
    """Write a `MaskablePPO` as a model file, which then loads as an agent without torch.

    It must be an `MlpPolicy` with ReLU or Tanh, trained on the observations of an environment
    with these `rules`, `history` and `features`. If a `VecNormalize` or a `NormalizeObservation`
    scaled them, give it as `normalizer`, and its statistics are folded into the weights.
    Nothing is written unless the file plays as the policy does, and no other file is replaced.
    """
    rules = Rules.of(rules)
    policy = getattr(model, "policy", None)
    activation = _activation_of(policy)
    observer = Observer(rules, history, features)
    found = model.observation_space.shape, getattr(model.action_space, "n", None)
    if found != ((observer.size,), rules.num_actions):
        raise ModelError(
            f"the model reads observations of shape {found[0]}, and these settings give "
            f"({observer.size},); pass the rules, history and features that it was trained with"
        )
    weights = {name: t.detach().cpu().numpy() for name, t in named_weights(policy).items()}
    widths = [len(bias) for name, bias in weights.items() if re.fullmatch(r"trunk.*bias", name)]
    shape = {"width": widths[0], "depth": len(widths)} if len(set(widths)) == 1 else {}
    name = None if features is None else function_name(features)
    exported = dataclasses.replace(
        blank_model([observer.layout], features, name),
        weights=weights,
        encoding=RAW,
        activation=activation,
        training={"algo": "sb3", "output": POLICY, "steps_done": int(model.num_timesteps)} | shape,
    )
    _require_same_player(model, exported, features)
    games = DurakVectorEnv(
        64, rules=rules, autoreset_mode="SameStep", history=history, features=features
    )
    fold_normalizer(weights, model, normalizer, games, observer.extend)  # in place
    with creating(user_path(path)) as file:
        file.write(exported.content())
