"""`Entrant`: an agent as it is entered, with what identifies it in a result."""

import contextlib
import hashlib
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from durak_agents.external.bot import ExternalBot, command_in, split_command
from durak_agents.loading import builtin, code
from durak_agents.loading.names import split_settings
from durak_agents.loading.neighbours import source_files
from durak_agents.networks.agent import NetworkAgent
from durak_agents.networks.model import FILE_NAME
from durak_env import SettingError
from durak_env.batch.players import AgentLike, name_of
from durak_env.files import user_path

MAX_ENTRANTS, MAX_NAME = 64, 200

Field = Iterable[AgentLike] | Mapping[str, AgentLike]


@dataclass(frozen=True)
class Entrant:
    name: str  # in reports
    given: AgentLike
    id: str  # what to load: for a built-in agent, with its version
    kind: str  # built-in, model, python or program
    sha256: str | None = None  # of its model, its Python files, or the files in its command

    @classmethod
    def of(cls, given: AgentLike, name: str | None = None) -> "Entrant":
        label = name_of(given)
        if isinstance(given, str | os.PathLike):
            return cls(name or label, given, *_identify(given))
        if isinstance(given, ExternalBot):
            return cls(name or label, given, *_identify(given.name))
        kind = "built-in" if type(given).__module__.startswith("durak_agents.") else "python"
        return cls(name or label, given, label, "model" if type(given) is NetworkAgent else kind)

    @property
    def is_ours(self) -> bool:
        """Whether this package's code plays for it, as for a built-in agent or a model file."""
        return self.kind in ("built-in", "model")

    @property
    def recorded_name(self) -> str:
        """Its name in game records, which outlive the meaning of a bare `expert`."""
        return self.id if self.name == self.given else self.name

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "id": self.id, "kind": self.kind, "sha256": self.sha256}


def entrants_of(field: Field, fewest: int) -> tuple[Entrant, ...]:
    """Entrants from a list of agents or a mapping of names to agents, each with its own name."""
    if isinstance(field, Mapping):
        named: list[tuple[Any, AgentLike]] = list(field.items())
    elif isinstance(field, Iterable) and not isinstance(field, str):
        named = [(None, given) for given in field]
    else:
        named = [(None, field)]
    if not fewest <= len(named) <= MAX_ENTRANTS:
        raise SettingError(f"give from {fewest} to {MAX_ENTRANTS} agents, not {len(named)}")
    entrants: dict[str, Entrant] = {}
    for name, given in named:
        if name is not None and not (isinstance(name, str) and 0 < len(name.strip()) <= MAX_NAME):
            raise SettingError(f"an agent's name is 1 to {MAX_NAME} characters, not {name!r:.80}")
        entrant = Entrant.of(given, name)
        if entrant.name in entrants:
            entrant = Entrant.of(given, unused_name(entrant.name, entrants))
        entrants[entrant.name] = entrant
    return tuple(entrants.values())


def unused_name(name: str, used: Mapping[str, object]) -> str:
    names = (name, *(f"{name} #{number}" for number in range(2, len(used) + 2)))
    return next(candidate for candidate in names if candidate not in used)


def _identify(given: str | os.PathLike[str]) -> tuple[str, str, str | None]:
    """The id, kind and hash of a name, told apart as `durak_agents.load` does."""
    text = os.fspath(given)
    if (command := command_in(given)) is not None:
        return text, "program", _digest(split_command(command))
    base, settings = split_settings(text) if isinstance(given, str) else (text, {})
    if isinstance(given, str) and (full_name := builtin.versioned(base)):
        written = ",".join(f"{key}={value}" for key, value in sorted(settings.items()))
        return full_name + (written and f":{written}"), "built-in", None
    if code.is_reference(base):
        source = user_path(base.rpartition(":")[0])
        files = source_files(source) if source.is_file() else []
        return text, "python", _digest(list(map(str, files)))
    return text, "model", _digest([base, f"{base}/{FILE_NAME}"])


def _digest(words: list[str]) -> str | None:
    """The SHA-256 of the files among `words`, one after another, if there are any."""
    digest, found = hashlib.sha256(), False
    for word in words:
        with contextlib.suppress(OSError, RuntimeError, ValueError):
            if (path := user_path(word)).is_file() and word != sys.executable:
                with path.open("rb") as file:
                    hashlib.file_digest(file, lambda: digest)
                found = True
    return digest.hexdigest() if found else None
