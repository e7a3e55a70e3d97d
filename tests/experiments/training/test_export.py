"""An exported policy is the player that was trained, or the export is refused."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import durak_agents
from durak_env import DurakEnv, DurakVecEnv, DurakVectorEnv, ModelError, Rules, SettingError
from durak_experiments import export_sb3
from tests.env.playing import hand_size_feature

RULES = Rules(deck=12, hand_size=3)


def trained(games, **policy):
    settings = {"policy_kwargs": {"net_arch": [16]} | policy, "seed": 0, "device": "cpu"}
    steps = 256 // getattr(games, "num_envs", 1)
    return MaskablePPO("MlpPolicy", games, n_steps=steps, n_epochs=1, **settings).learn(256)


def normalized(features=None, **settings):
    return VecNormalize(DurakVecEnv(8, rules=RULES, features=features), **settings)


def reloaded(model, folder, **settings):
    model.save(folder / "ppo.zip")
    return MaskablePPO.load(folder / "ppo.zip", device="cpu", **settings)


def assert_same_player(model, path, scale, features=None):
    named = {} if features is None else {"features": features}
    agent = durak_agents.load(path, **named)
    games = DurakVectorEnv(20, rules=RULES, autoreset_mode="SameStep", features=features)
    observations, info = games.reset(seed=5)
    for _ in range(20):
        masks = info["action_mask"]
        actions, _ = model.predict(scale(observations), action_masks=masks, deterministic=True)
        views = [games.game(i).view(seat) for i, seat in enumerate(info["seat"])]
        assert [RULES.action(agent.act(view)) for view in views] == actions.tolist()
        observations, *_, info = games.step(actions)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.safetensors"


@pytest.mark.parametrize(
    ("features", "settings", "policy"),
    [
        (None, {}, {}),
        (None, {}, {"net_arch": []}),
        (hand_size_feature, {"clip_obs": np.inf}, {"activation_fn": torch.nn.ReLU}),
    ],
    ids=["plain", "linear", "features"],
)
def test_vec_normalize_is_folded_in_and_a_saved_model_asks_for_it(path, features, settings, policy):
    games = normalized(features, **settings)
    model = trained(games, **policy)
    export_sb3(model, path, RULES, features=features)
    assert_same_player(model, path, games.normalize_obs, features)
    path.unlink()

    games.save(path.parent / "statistics.pkl")
    plain = DurakVecEnv(8, rules=RULES, features=features)
    for env in (None, plain, normalized(features)):
        with pytest.raises(ModelError, match="as normalizer="):
            export_sb3(reloaded(model, path.parent, env=env), path, RULES, features=features)
    assert not path.exists()
    loaded = VecNormalize.load(path.parent / "statistics.pkl", plain)
    export_sb3(reloaded(model, path.parent), path, RULES, features=features, normalizer=loaded)
    assert_same_player(model, path, games.normalize_obs, features)


def test_normalize_observation_is_asked_for_and_folded_in(path):
    gym = wrappers.NormalizeObservation(gymnasium.make("durak_env/Durak-v0", rules=RULES))
    model = trained(gym)
    for each in (model, reloaded(model, path.parent), reloaded(model, path.parent, env=gym)):
        with pytest.raises(ModelError, match="as normalizer="):
            export_sb3(each, path, RULES)
    export_sb3(reloaded(model, path.parent), path, RULES, normalizer=gym)
    gym.update_running_mean = False
    assert_same_player(model, path, gym.observation)


def test_normalised_rewards_need_nothing(path):
    model = trained(normalized(norm_obs=False))
    for each in (model, reloaded(model, path.parent)):
        export_sb3(each, path, RULES)
        assert_same_player(model, path, lambda observations: observations)


def test_clipping_is_refused_where_it_changes_moves_and_warned_of_where_it_could(path):
    with pytest.raises(ModelError, match=r"hand_sizes.*clip_obs=np\.inf"):
        export_sb3(trained(normalized(clip_obs=0.5)), path, RULES)
    model = trained(normalized(hand_size_feature))  # Its bounds allow for 52 cards.
    with pytest.warns(UserWarning, match="values of features.*none of 6,400"):
        export_sb3(model, path, RULES, features=hand_size_feature)


def test_other_observations_and_the_wrong_normaliser_are_refused(path):
    def halved():
        gym = wrappers.DtypeObservation(DurakEnv(rules=RULES), np.float32)
        return wrappers.RescaleObservation(gym, np.float32(0), np.float32(0.5))

    twice, other = wrappers.NormalizeObservation(halved()), normalized()
    trained(other)
    plain = trained(DurakVecEnv(8, rules=RULES))
    for model, normalizer, words in [
        (trained(halved()), None, "use features="),
        (trained(twice), twice, "only one normaliser"),
        (plain, other, "leave out normalizer"),
        (plain, "statistics.pkl", "this str has no statistics"),
    ]:
        with pytest.raises(ModelError, match=words):
            export_sb3(model, path, RULES, normalizer=normalizer)
    model = trained(DurakVecEnv(8, rules=RULES, features=hand_size_feature))
    with pytest.raises(ModelError, match="other observations"):
        export_sb3(model, path, RULES, features=lambda fields: fields["hand_sizes"])
    assert not path.exists()


def test_a_recurrent_policy_is_refused(path):
    model = RecurrentPPO("MlpLstmPolicy", DurakVecEnv(2, rules=RULES), device="cpu")
    with pytest.raises(ModelError, match="this one has LSTM"):
        export_sb3(model, path, RULES)
    assert not path.exists()


class Biased(MaskableActorCriticPolicy):
    def _get_action_dist_from_latent(self, latent):
        return self.action_dist.proba_distribution(self.action_net(latent) * 2)


class ScalingInTraining(MaskableActorCriticPolicy):
    def forward(self, obs, **keywords):
        return super().forward(obs / 2, **keywords)


class FirstLegal(MaskableActorCriticPolicy):
    def _predict(self, observation, deterministic=False, action_masks=None):
        return torch.tensor(action_masks.argmax(axis=1))


@pytest.mark.parametrize("policy", [Biased, ScalingInTraining, FirstLegal])
def test_a_subclass_that_plays_otherwise_than_its_layers_is_refused(path, policy):
    with pytest.raises(ModelError, match=f"{policy.__name__} plays otherwise"):
        export_sb3(MaskablePPO(policy, DurakVecEnv(2, rules=RULES), device="cpu"), path, RULES)
    assert not path.exists()


def test_an_export_replaces_no_other_file(path):
    one, other = (PPO("MlpPolicy", DurakEnv(rules=RULES), seed=s, device="cpu") for s in (0, 1))
    for _ in range(3):  # The same again does no harm.
        export_sb3(one, path, RULES)
    first = path.read_bytes()
    with pytest.raises(SettingError, match="exists already"):
        export_sb3(other, path, RULES)
    assert path.read_bytes() == first


def test_an_export_knows_its_trump_and_its_features(path):
    rules = Rules.of(RULES, trump="S")
    games = DurakVecEnv(2, rules=rules, features=hand_size_feature)
    export_sb3(MaskablePPO("MlpPolicy", games), path, rules, features=hand_size_feature)
    with pytest.raises(ModelError, match="trump='S', not trump=None"):
        durak_agents.load(path, features=hand_size_feature).check(RULES)
    with pytest.raises(ModelError, match="differ in column 0"):
        durak_agents.load(path, features=lambda fields: np.negative(hand_size_feature(fields)))
