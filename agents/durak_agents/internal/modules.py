"""Networks in torch, for training. Needs the [train] extra."""

# ruff: noqa: F401 - It only hands these names on.
from durak_agents.networks.modules import contract
from durak_agents.networks.modules.checks import check_learning, check_outputs
from durak_agents.networks.modules.compiled_cards import CompiledCardNetwork
from durak_agents.networks.modules.contract import inputs_of, named_as, plainly_named
from durak_agents.networks.modules.flat import Critic, FlatNetwork
from durak_agents.networks.modules.heads import ILLEGAL, Heads, cross_entropy
from durak_agents.networks.modules.stored import built_in_module
from durak_agents.networks.modules.torch_network import TorchNetwork, probe_decisions, users_module
