"""From a name to a model."""

from durak_agents.loading import builtin
from durak_agents.networks.model import CARDS, Model
from durak_agents.networks.pretrained import pretrained
from durak_env.files import user_path


def versioned_network(name: str) -> str | None:
    """The full name of a built-in network, or None if `name` is not one."""
    full_name = builtin.versioned(name) or ""
    return full_name if full_name.startswith("net-") else None


def start_named(name: str, over_cards: bool) -> str:
    """What training starts from. A bare `net` is the newest that has the trainee's shape."""
    full_name = versioned_network(name)
    if full_name is None or full_name == name.strip().lower():
        return full_name or name
    return full_name if over_cards or pretrained(full_name).encoding != CARDS else "net-v2"


def model_named(name: str) -> Model:
    """The model of a built-in network, such as `net`, or else the one at this path."""
    full_name = versioned_network(name)
    return pretrained(full_name) if full_name else Model.read(user_path(name))
