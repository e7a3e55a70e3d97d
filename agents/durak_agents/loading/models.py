"""From a name to a model."""

from durak_agents.loading import builtin
from durak_agents.networks.model import Model
from durak_agents.networks.pretrained import pretrained
from durak_env.files import user_path


def versioned_network(name: str) -> str | None:
    """The full name of a built-in network, or None if `name` is not one."""
    full_name = builtin.versioned(name) or ""
    return full_name if full_name.startswith("net-") else None


def model_named(name: str) -> Model:
    """The model of a built-in network, such as `net`, or else the one at this path."""
    full_name = versioned_network(name)
    return pretrained(full_name) if full_name else Model.read(user_path(name))
