"""Finding out whether a policy was trained on normalised observations, and folding that in."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_env import DurakVectorEnv, Layout, ModelError

Doubles = NDArray[np.float64]

_GIVE_IT = (
    "pass what normalised them as normalizer=: the VecNormalize, as from VecNormalize.load, or "
    "the NormalizeObservation. Other changes to observations do not export; use features= for those"
)
_TRIAL_STEPS = 100


class Scaling(NamedTuple):
    """The policy reads `(observation - mean) / deviation`, cut off at `clip` on either side."""

    mean: Doubles
    deviation: Doubles
    clip: float

    def __call__(self, observations: Any) -> Doubles:
        return np.clip((observations - self.mean) / self.deviation, -self.clip, self.clip)

    def as_line(self, flags: NDArray[np.bool_]) -> tuple[Doubles, Doubles]:
        """A slope and an offset. They are exact for `flags`, which are 0 or 1, even if clipped."""
        slope = np.where(flags, self(1) - self(0), 1 / self.deviation)
        return slope, np.where(flags, self(0), -self.mean / self.deviation)


def fold_normalizer(
    weights: dict[str, Any], model: Any, normalizer: Any, games: DurakVectorEnv, extend: Any
) -> None:
    """Change `weights` to read the plain observations of `games`, or raise if they cannot.

    `extend` appends the user's features to observations.
    """
    if normalizer is None:
        normalizer = model.get_vec_normalize_env()
    scaling = None if normalizer is None else _scaling_of(normalizer, model)

    # A saved model forgets its wrappers. All that tells of them is its space and these two.
    seen, unscaled = model._last_obs, model._last_original_obs  # noqa: SLF001
    seen_plain = None if seen is None else _are_plain(seen, games.layout, extend)
    if scaling is None:
        may_be_scaled = unscaled is not None and normalizer is None
        if seen_plain is None and may_be_scaled:
            raise ModelError(f"the model was trained under VecNormalize; {_GIVE_IT}")
        if not (_is_plain(model.observation_space, games) if seen is None else seen_plain):
            raise ModelError(
                "the model was trained on other observations than these rules, history and "
                f"features give. If they were normalised, {_GIVE_IT}"
            )
        return
    if seen_plain:
        raise ModelError("the model was trained on plain observations; leave out normalizer")
    if not _is_plain(_space_under(normalizer, model), games) or not (
        unscaled is None or _are_plain(unscaled, games.layout, extend)
    ):
        raise ModelError(
            "the normaliser was given other observations than these rules, history and features "
            "give; only one normaliser, on the environment's own observations, exports"
        )

    low, high = _reachable(games)
    flags = (high == 1) & (np.arange(len(high)) < games.layout.size)
    slope, offset = scaling.as_line(flags)
    if np.isfinite(scaling.clip):
        is_cut = ~flags & (np.maximum(abs(scaling(low)), abs(scaling(high))) >= scaling.clip)
        if is_cut.any():
            _try_without_clipping(model, games, scaling, (slope, offset), is_cut)
    for layer in ("trunk.0" if "trunk.0.weight" in weights else "actions.0", "value.0"):
        weight, bias = weights[f"{layer}.weight"], weights[f"{layer}.bias"]
        weights[f"{layer}.weight"] = (weight * slope).astype(np.float32)
        weights[f"{layer}.bias"] = (bias + weight @ offset).astype(np.float32)


def _scaling_of(normalizer: Any, model: Any) -> Scaling | None:
    if not getattr(normalizer, "norm_obs", True):
        return None  # It normalises only rewards.
    statistics: Any = getattr(normalizer, "obs_rms", None)
    if not hasattr(statistics, "mean") or statistics.mean.shape != model.observation_space.shape:
        raise ModelError(
            "normalizer must be the VecNormalize or NormalizeObservation of this model, "
            f"and this {type(normalizer).__name__} has no statistics of its observations"
        )
    if statistics.count < getattr(normalizer, "num_envs", 1) + 1:  # One reset counts that many.
        raise ModelError(f"the normaliser is new, and has no statistics yet; {_GIVE_IT}")
    deviation = np.sqrt(np.asarray(statistics.var, np.float64) + normalizer.epsilon)
    clip = float(getattr(normalizer, "clip_obs", np.inf))
    return Scaling(np.asarray(statistics.mean, np.float64), deviation, clip)


def _space_under(normalizer: Any, model: Any) -> Any:
    if hasattr(normalizer, "norm_obs"):
        return model.observation_space  # VecNormalize passes it on unchanged.
    if np.isfinite(model.observation_space.high).any():
        return None  # NormalizeObservation leaves no bounds, so something else has set these.
    inner = normalizer.env
    return getattr(inner, "single_observation_space", inner.observation_space)


def _is_plain(space: Any, games: DurakVectorEnv) -> bool:
    if space is None:
        return False
    own: Any = games.single_observation_space
    same = (space.low == own.low) & (space.high == own.high)
    # Features may have had no bounds when the model was trained; those were once ±1.7e38.
    same[games.layout.size :] |= (space.high > 1e38)[games.layout.size :]
    return bool(same.all())


def _are_plain(observations: Any, layout: Layout, extend: Any) -> bool:
    own = observations[:, : layout.size]
    if not ((own == own.round()) & (own >= 0) & (own <= layout.high)).all():
        return False
    fields = layout.split(own)
    counts_fit = (fields["hand"].sum(axis=1) == fields["hand_sizes"][:, 0]).all()
    return counts_fit and np.allclose(extend(own.astype(np.int8)), observations, 1e-2, 1e-3)


def _reachable(games: DurakVectorEnv) -> tuple[Doubles, Doubles]:
    """The least and the greatest value of each input."""
    rules, layout = games.rules, games.layout
    space: Any = games.single_observation_space
    high = space.high.astype(np.float64)
    high[layout["room"]] = rules.max_attacks or rules.deck
    high[layout["talon_size"]] = rules.deck - rules.players * rules.hand_size
    return space.low.astype(np.float64), high


def _try_without_clipping(
    model: Any,
    games: DurakVectorEnv,
    scaling: Scaling,
    line: tuple[Doubles, Doubles],
    is_cut: NDArray[np.bool_],
) -> None:
    """No layer can clip a count as the normaliser does. Refuse if that changes a move in play."""
    layout = games.layout
    names = [name for name in layout if is_cut[layout[name]].any()]
    cut = " and ".join(names + ["features"] * bool(is_cut[layout.size :].any()))
    cause = f"VecNormalize clips extreme values of {cut}, which a model file cannot"
    observations, info = games.reset(seed=0)
    for _ in range(_TRIAL_STEPS):
        masks = info["action_mask"]
        clipped = _best_actions(model.policy, scaling(observations), masks)
        if (clipped != _best_actions(model.policy, observations * line[0] + line[1], masks)).any():
            raise ModelError(f"{cause}, so it would play otherwise; train with clip_obs=np.inf")
        observations, *_, info = games.step(clipped)
    warnings.warn(
        f"{cause}. That changed none of {_TRIAL_STEPS * games.num_envs:,} moves against random; "
        "to be sure of every move, train with clip_obs=np.inf",
        stacklevel=4,
    )


def _best_actions(policy: Any, inputs: Doubles, masks: NDArray[np.int8]) -> NDArray[np.int64]:
    tensor, _ = policy.obs_to_tensor(inputs.astype(np.float32))
    logits = policy.action_net(policy.mlp_extractor.forward_actor(tensor)).detach().cpu().numpy()
    return np.where(masks == 1, logits, -np.inf).argmax(axis=1)
