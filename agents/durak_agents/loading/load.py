"""`load`: an agent from its name."""

import inspect
import os
from typing import Any

from durak_agents.external.bot import ExternalBot, command_in
from durak_agents.language import server
from durak_agents.loading import builtin
from durak_agents.loading.identity import note_origin
from durak_agents.loading.names import split_settings
from durak_agents.user_code import code
from durak_env import Agent, checks
from durak_env.errors import AgentError, ModelError, SettingError
from durak_env.files import user_path
from durak_env.schema import read_settings


def load(name: str | os.PathLike[str], seed: int | None = None, **settings: Any) -> Agent:
    """A new agent: a built-in one, a model file or run folder, or a class as `my_bot.py:MyBot`.

    Settings are keywords, or follow the name: `"runs/mine:temperature=0.5"`. A built-in name comes
    before a folder of the same name; write `./greedy` for the folder. `exec:COMMAND` is a bot that
    runs as a program of its own, and `llm:model=NAME,url=URL` a language model on a server.

    >>> load("random", seed=0).name
    'random-v1'
    """
    if not isinstance(name, str | os.PathLike):
        raise AgentError(f"an agent's name is text or a path, not {checks.quoted(name)}")
    if seed is not None:
        seed = checks.seed(seed)
    if (command := command_in(name)) is not None:
        bot = _build(str(name), ExternalBot, settings, command)
        bot.reset(seed)
        return bot
    base, named = split_settings(name) if isinstance(name, str) else (os.fspath(name), {})
    keywords, settings = settings, named | settings

    if isinstance(name, str) and (full_name := builtin.versioned(base)):
        agent = _build(full_name, builtin.factory(full_name), settings)
        agent.name = full_name
    elif isinstance(name, str) and base.lower() == server.NAME:
        agent = _build(server.NAME, server.LlmAgent, settings)
    elif code.is_reference(base) and not builtin.versioned(base.partition(":")[0]):
        agent = _users_agent(base, settings)
    else:
        agent = _model_agent(base, settings)
    note_origin(agent, name, keywords)
    if settings.get("model") is not None and builtin.versioned(base):
        agent.name = agent.identity.id  # It must not pass for the player of the bare name.
    if seed is not None and hasattr(agent, "reset"):
        agent.reset(seed)
    return agent


def _build(name: str, factory: Any, settings: dict[str, Any], *arguments: Any) -> Any:
    parameters = list(inspect.signature(factory).parameters.values())[len(arguments) :]
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        valid = [parameter.name for parameter in parameters]
        for key in sorted(settings.keys() - valid):
            if not valid:
                raise SettingError(f"{name} has no settings, so it cannot take {key!r}")
            raise SettingError(checks.unknown(f"setting of {name}:", key, valid))
    return factory(*arguments, **read_settings(settings, factory))


def _users_agent(reference: str, settings: dict[str, Any]) -> Any:
    found = code.import_object(reference, AgentError)
    if not (isinstance(found, type) and callable(getattr(found, "act", None))):
        raise AgentError(f"{reference} is not an agent: it must be a class with act(self, view)")
    with code.reported_as(AgentError, f"cannot create {reference}"):
        return _build(reference, found, settings)


def _model_agent(name: str, settings: dict[str, Any]) -> Any:
    path = user_path(name)
    if name.lower().endswith((".py", ".py:")):
        raise AgentError(f"name the class in the file too, as in {name.rstrip(':')}:MyBot")
    if builtin.versioned(name.partition(":")[0]) and ":" in name:
        raise SettingError(f"cannot read the settings in {name!r}; write them as name=value")
    if not (name and os.path.exists(path)):  # noqa: PTH110 - Path.exists raises on overlong names
        if path.suffix or os.sep in name or "/" in name:
            raise ModelError(f"there is no model at {name}; give a run folder or a model file")
        raise AgentError(
            checks.unknown("agent", name, builtin.NEWEST) + ", a model's path, or my_bot.py:MyBot"
        )
    from durak_agents.networks.agent import NetworkAgent
    from durak_agents.networks.model import Model

    read = Model.read_playable if settings.get("network") is None else Model.read
    return _build(name, NetworkAgent, settings, read(path))
