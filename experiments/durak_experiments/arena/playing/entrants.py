"""`Entrant`: an agent as it is entered, with what identifies it in a result."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from durak_agents import TextAgent
from durak_agents.internal.models import NetworkAgent
from durak_agents.internal.names import Checksums, Origin, changed_files, code_checksum, origin_of
from durak_env import AgentError, AgentLike, Player, SettingError
from durak_env.secrecy import is_users

MAX_ENTRANTS, MAX_NAME = 64, 200

Field = Iterable[AgentLike] | Mapping[str, AgentLike]


@dataclass(frozen=True)
class Entrant:
    name: str  # in reports
    given: AgentLike
    id: str  # what to load, with its settings: for a built-in agent, with its version
    kind: str  # built-in, model, python, program or llm
    recorded_name: str  # in game records, which outlive the meaning of a bare `expert`
    is_ours: bool  # whether only this package's code plays for it, so that it cannot cheat
    sha256: str | None = None  # of its code, its model, and the files in its settings or command
    files: Checksums = dataclasses.field(default_factory=dict, compare=False)  # one by one

    @classmethod
    def of(cls, given: AgentLike, name: str | None = None) -> "Entrant":
        name = name or Player.name_of(given)
        if origin := origin_of(given):
            recorded = origin.id if isinstance(given, str) and name == given else name
            ours = _runs_only_ours(origin)
            return cls(
                name, given, origin.id, origin.kind, recorded, ours, origin.sha256, origin.files
            )
        kind = "built-in" if type(given).__module__.startswith("durak_agents.") else "python"
        kind = {NetworkAgent: "model", TextAgent: "python"}.get(type(given), kind)
        ours = not (isinstance(given, Player) or is_users(given))
        return cls(name, given, Player.name_of(given), kind, name, ours, code_checksum(given))

    @property
    def is_named(self) -> bool:
        return isinstance(self.given, str | os.PathLike)

    def require_same_files(self) -> None:
        """Before a name is loaded once more. An object brings all that it has read."""
        origin = origin_of(self.given) if self.is_named or self.kind == "program" else None
        if origin and (changed := changed_files(self.files, origin.files)[0]):
            raise AgentError(
                f"found other files for {self.name} than the run began with ({changed[0]}); play a "
                "copy that does not change, at the same path on every machine, and end the name of "
                "a file that a bot writes in .log"
            )

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "id": self.id, "kind": self.kind, "sha256": self.sha256}


def _runs_only_ours(origin: Origin) -> bool:
    """A model that is given a user's features or network runs that code at every move."""
    model, *code = map(origin.settings.get, ("model", "features", "network"))
    is_plain = origin.kind in ("built-in", "model") and all(part is None for part in code)
    return is_plain and (model is None or Entrant.of(model).is_ours)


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
