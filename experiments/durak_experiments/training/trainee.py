"""`Trainee`: what a run makes: its network, its first weights, and the model that is saved."""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch

from durak_agents.internal.models import (
    CARD_NETWORK,
    CARDS,
    FIELDS,
    RECALL,
    Model,
    NetworkAgent,
    Observed,
    sample,
)
from durak_agents.internal.modules import (
    CompiledCardNetwork,
    Critic,
    FlatNetwork,
    TorchNetwork,
    check_learning,
    check_outputs,
    contract,
    probe_decisions,
)
from durak_agents.internal.names import model_named, users_function
from durak_env import Layout
from durak_env.errors import ModelError, SettingError
from durak_experiments.training.network import Network, deck_of
from durak_experiments.training.processes import Processes
from durak_experiments.training.sb3.export import named_weights
from durak_experiments.training.settings import (
    ALL_HISTORY,
    BUILT_IN_NETWORKS,
    TrainSettings,
    games_by_rules,
    shape_of,
)
from durak_experiments.training.tables import Tables, blank_model

Weights = Mapping[str, torch.Tensor]


class Trainee:
    """A trainer calls `network`, or else has it `adopt` a policy of Stable-Baselines3.

    `saved` is the model of the run that is being resumed.
    """

    weights: Callable[[], Weights]  # the tensors of the model, by the names that it stores

    def __init__(self, settings: TrainSettings, processes: Processes, saved: Path | None) -> None:
        self._settings, self._processes = settings, processes
        self.features = users_function("features", settings.features)
        rules = tuple(rules for rules, _ in games_by_rules(settings))
        recalls = settings.history == ALL_HISTORY
        history = 0 if recalls else int(settings.history)
        self._layouts = [Layout(table, history) for table in rules]
        # The model without its weights. One that is continued keeps its way of reading the game.
        self.blank = blank_model(self._layouts, self.features, settings.to_dict().get("features"))
        if recalls:
            self.blank = dataclasses.replace(self.blank, encoding=RECALL, reads_tokens=True)
        self._has_value, self._tables = False, Tables(rules, history, self.features, recalls)
        self.notes: dict[str, Any] = {}  # for the model, on how it is to be played
        # A user's network as it was built. Agents play copies of it, with the weights of a model.
        self._spare: Any = None

        self._saved = Model.read(saved) if saved and (settings.init or settings.network) else None
        self._init = (
            None if settings.init is None else self._saved or model_named(str(settings.init))
        )
        if settings.network == CARD_NETWORK:
            self.blank = dataclasses.replace(self.blank, encoding=CARDS)
            if self._init is not None and self._init.encoding != CARDS:
                raise self._unfit(self._init)
        elif settings.network not in (None, *BUILT_IN_NETWORKS):
            self.blank = dataclasses.replace(self.blank, encoding=FIELDS)
        elif self._init is not None:
            self.blank = dataclasses.replace(
                self.blank, encoding=self._init.encoding, activation=self._init.activation
            )
            if self._init.encoding in (FIELDS, CARDS) or recalls != self._init.reads_tokens:
                raise self._unfit(self._init)
        self._network: Network | None = None

    def network(self) -> Network:
        """The user's network, or else ours, with its first weights and on the run's device."""
        if self._network is None:
            self._processes.seed(self._settings.seed)
            is_ours = self.blank.encoding != FIELDS
            module = self._our_network() if is_ours else self._users_network(self._settings.network)
            self._network = Network(module, self.tables(), is_ours, self._has_value)
            if not self._has_value:
                self.add_critic(self._network)
        return self._network

    def add_critic(self, network: Network) -> None:
        """One for each deck, if it has none. Only the checkpoint holds them."""
        if not network.has_critic:
            typical, shape = self._typical(), (self._settings.width, self._settings.depth)
            for deck in dict.fromkeys(map(deck_of, self.blank.rules)):
                parts = [part for part in typical if deck_of(part.layout.rules) == deck]
                network.critics[deck] = Critic(parts, *shape).to(self._processes.device)

    def tables(self) -> Tables:
        if self.blank.encoding == FIELDS and self._spare is None:
            self.network()  # It says whether it reads tokens.
        return self._tables

    def policy_kwargs(self) -> dict[str, Any]:
        """The shape of a policy that it can `adopt`."""
        if self._init is not None and "actions.0.weight" not in self._init.weights:
            raise self._unfit(self._init)
        if self._settings.network is not None:
            raise SettingError("algo sb3 has a network of its own; use algo selfplay")
        activation = torch.nn.Tanh if self.blank.activation == "tanh" else torch.nn.ReLU
        return {
            "net_arch": [self._settings.width] * self._settings.depth,
            "activation_fn": activation,
        }

    def adopt(self, policy: Any) -> torch.nn.Module:
        """Save this `MlpPolicy` as the player, and give it its first weights."""
        if not hasattr(policy, "mlp_extractor"):
            raise SettingError("begin takes as its network only an MlpPolicy of Stable-Baselines3")
        weights = named_weights(policy)
        for name, tensor in self._initial_weights(weights).items():
            weights[name].data.copy_(tensor)
        self.weights = lambda: weights
        return policy

    def _our_network(self) -> torch.nn.Module:
        settings, layout = self._settings, self._layouts[0]
        if self.blank.encoding == CARDS:
            cards = contract.build(CompiledCardNetwork, layout, settings.network_settings)
            cards.load_state_dict(self._initial_weights(cards.state_dict()))
            self.weights = cards.state_dict
            return cards.to(self._processes.device)
        flat = FlatNetwork(layout, settings.width, settings.depth, self._typical())
        flat.load_model_weights(self._initial_weights(flat.model_weights()))
        self.weights = flat.model_weights
        return flat.to(self._processes.device)

    def _users_network(self, given: Any) -> torch.nn.Module:
        settings, device, layout = self._settings, self._processes.device, self._layouts[0]
        is_built = isinstance(given, torch.nn.Module)
        module = given if is_built else contract.build(given, layout, settings.network_settings)
        self._spare = contract.build(module.to(device), layout, None)
        reads_tokens = contract.reads_tokens(module)
        self.blank = dataclasses.replace(self.blank, reads_tokens=reads_tokens)
        self._tables = Tables(self.blank.rules, layout.history, self.features, reads_tokens)
        self._probe = probe_decisions(layout, self.features, reads_tokens)
        if self._saved is not None:
            TorchNetwork.of(self._saved, self._spare, self.features)
        elif self._init is not None:
            if self._init.encoding != FIELDS or not self._init.weights:
                raise ModelError(
                    f"{settings.init} holds no weights of a network of your own; "
                    "give the folder of a run that was trained with --network"
                )
            contract.load_weights(module, self._init.weights, str(settings.init))

        with torch.no_grad():  # Lazy layers get their weights.
            contract.ask(module.eval(), contract.inputs_of(self._probe, device))
        trial = TorchNetwork(contract.build(module, layout, None), self._probe)
        self._has_value = "value" in trial.outputs
        for table in self._layouts:
            decisions = sample(table, self.features, reads_tokens, 5, 60).take(slice(0, None, 13))
            check_outputs(trial, decisions)
            check_learning(contract.build(module, layout, None), decisions)
        self.weights = lambda: contract.plainly_named(module.state_dict())
        return module

    def _typical(self) -> list[Observed]:
        """Decisions from all stages of some random games, the same in every process."""
        settings, recalls = self._settings, self.blank.encoding == RECALL
        return [
            sample(layout, self.features, recalls, games, 120, settings.seed)
            for layout, (_, games) in zip(self._layouts, games_by_rules(settings, 64), strict=True)
        ]

    def _initial_weights(self, like: Weights) -> Weights:
        """The weights of the `init` model, which must be `like` these; or else these."""
        if self._init is None:
            return like
        shapes = {name: array.shape for name, array in self._init.weights.items()}
        if shapes != {name: tuple(tensor.shape) for name, tensor in like.items()}:
            raise self._unfit(self._init)
        return {name: torch.tensor(array) for name, array in self._init.weights.items()}

    def _unfit(self, model: Model) -> ModelError:
        if model.graph is not None:
            return ModelError(
                f"{self._settings.init} holds a graph, which cannot be trained; "
                "start from the model that it was exported from"
            )
        if model.encoding == FIELDS:
            return ModelError(
                f"the model {self._settings.init} has a network of its own, and a model never "
                f"imports code by itself; name it, as in --network {model.training.get('network')}"
            )
        needs = ", ".join(f"{name}={value}" for name, value in shape_of(model).items())
        is_even = "width" in shape_of(model) or model.encoding == CARDS
        return ModelError(
            f"the model {self._settings.init} has another shape than this run's network: it was "
            f"trained with {needs}, features={model.features} and {model.rules[0]}"
            + ("" if is_even else "; only layers of one width can be continued")
        )

    def model(self, steps: int) -> Model:
        """The player as it is now, after `steps` decisions."""
        weights = {name: t.detach().cpu().numpy().copy() for name, t in self.weights().items()}
        training = self._settings.to_dict() | {"steps_done": steps} | self.notes
        model = dataclasses.replace(self.blank, weights=weights, training=training)
        if self._spare is None:
            return model
        module = contract.build(self._spare, self._layouts[0], None)
        contract.load_weights(module, weights, "the run")
        return dataclasses.replace(model, probe=TorchNetwork(module, self._probe).probe)

    def agent(self, model: Model) -> NetworkAgent:
        """What plays one of this player's models. Its features were checked as the run began."""
        unchecked = dataclasses.replace(model, feature_probe=())
        return NetworkAgent(unchecked, features=self.features, network=self._spare)

    def module(self, model: Model) -> torch.nn.Module:
        """A copy of the user's network with the weights of one of this player's models."""
        return TorchNetwork.of(model, self._spare, self.features).module
