"""What plays for an agent: its settings, its code and its weights, by name or as an object."""

import contextlib
import dataclasses
import hashlib
import json
import os
import re
import sys
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from durak_agents.external.bot import ExternalBot, command_in, split_command
from durak_agents.language import server
from durak_agents.loading import builtin
from durak_agents.loading.checksums import Checksums, checksums, files_named, input_files, sha256
from durak_agents.loading.description import Description, code_files, offers_identity
from durak_agents.loading.names import split_settings
from durak_agents.user_code import code
from durak_env.errors import SettingError
from durak_env.pickling import pickled
from durak_env.schema import read_settings
from durak_env.secrecy import is_ours

Name = str | os.PathLike[str]

# A model's setting that says nothing of who plays, so that a run can be resumed with it.
_TRUST = "trust_agents"
_TRUST_IN_NAME = re.compile(rf",\s*{_TRUST}\s*=[^,]*|(?<=:){_TRUST}\s*=[^,]*,")

# How `load` made each object of a user's class, by its id. Their attributes are not ours to add to.
_made_from: dict[int, tuple[Name, dict[str, Any]]] = {}


@pickled
@dataclass(frozen=True)
class Origin:
    """What a name and its settings stand for. Called, it is the `identity()` of our own agents."""

    id: str  # the name with its settings, and for a built-in agent its version
    kind: str  # built-in, model, python, program or llm
    settings: dict[str, Any]
    files: Checksums  # its own first
    sha256: str | None  # of all the files, one after another

    @classmethod
    def of(cls, name: Name, keywords: Mapping[str, Any] | None = None) -> "Origin":
        """Reads files, but runs none. Names are told apart as `load` does."""
        text, keywords = os.fspath(name), dict(keywords or {})
        if (command := command_in(name)) is not None:
            return cls._with_files(text, "program", {}, _command_files(split_command(command)))
        base, written = split_settings(text) if isinstance(name, str) else (text, {})
        if not code.is_reference(base):
            text = _TRUST_IN_NAME.sub("", text) if written.pop(_TRUST, None) else text
            keywords.pop(_TRUST, None)
        given = written | keywords
        if isinstance(name, str) and base.lower() == server.NAME:
            settings = read_settings(given, server.LlmAgent)
            settings = {k: v for k, v in settings.items() if k not in server.CONNECTION}
            id = _written(server.NAME, {k: v for k, v in settings.items() if k != "url"})
            return cls(id, "llm", settings, {}, None)
        files = input_files(given.items())
        if isinstance(name, str) and (full_name := builtin.versioned(base)):
            settings = read_settings(given, builtin.factory(full_name))
            if settings.get("model") is not None:
                return cls._around_model(full_name, settings, files)
            return cls._with_files(_written(full_name, settings), "built-in", settings, files)
        return cls._with_files(
            _written(base, given) if keywords else text,
            "python" if code.is_reference(base) else "model",
            read_settings(given),
            {base: files_named(base)} | files,
        )

    @classmethod
    def _around_model(
        cls, name: str, settings: dict[str, Any], files: dict[str, list[Path]]
    ) -> "Origin":
        """A search that is handed its network, which may be a user's own code."""
        model = settings["model"]
        if isinstance(model, str):
            settings = settings | {"model": builtin.pinned(model)}
            is_users = code.is_reference(split_settings(model)[0])
        else:
            is_users = not isinstance(model, os.PathLike) and not is_ours(type(model))
        kind = "python" if is_users else "built-in"
        origin = cls._with_files(_written(name, settings), kind, settings, files)
        if isinstance(model, str | os.PathLike):
            return origin
        described = json.dumps(origin(), sort_keys=True).encode()
        return dataclasses.replace(origin, sha256=hashlib.sha256(described).hexdigest())

    @classmethod
    def _with_files(
        cls, id: str, kind: str, settings: dict[str, Any], named: dict[str, list[Path]]
    ) -> "Origin":
        found, files = checksums(named), [file for group in named.values() for file in group]
        whole = next(iter(found.values()))["sha256"] if len(found) == 1 else sha256(files)
        return cls(id, kind, settings, found, whole)

    def __call__(self) -> dict[str, Any]:
        """The settings as they are now, and the files as they were when it was made."""
        description = Description()
        settings = description.of_settings(self.settings)
        return {"id": self.id, "settings": settings, "files": description.files | self.files}


def _written(base: str, settings: Mapping[str, Any]) -> str:
    """A name with its settings in order. An object is written as its class."""

    def text(value: Any) -> str:
        is_plain = isinstance(value, str | os.PathLike | int | float | None)
        return str(value) if is_plain else f"<{code.function_name(value).rpartition(':')[2]}>"

    listed = ",".join(f"{key}={text(value)}" for key, value in sorted(settings.items()))
    return base + (listed and f":{listed}")


def _command_files(words: list[str]) -> dict[str, list[Path]]:
    """The files in a command, each taken for the value of any flag before it or joined to it."""
    apart = [
        (before if before.startswith("-") else "", word)
        for before, word in zip(["", *words], words, strict=False)
        if word != sys.executable
    ]
    joined = [word.partition("=")[::2] for word in words if "=" in word]
    return input_files([*apart, *joined])


def trusted(given: Any) -> Any:
    """The name of a model with features, such that it plays even if they have changed.

    Any other name, and any object, is returned as it is.
    """
    if not isinstance(given, str) or command_in(given) is not None:
        return given
    base, settings = split_settings(given)
    needs_trust = "features" in settings and _TRUST not in settings and not code.is_reference(base)
    return f"{given},{_TRUST}=true" if needs_trust else given


def full_name_of(name: str) -> str:
    """`name` as results and records write it: a built-in agent with its version."""
    if builtin.versioned(name.partition(":")[0]):
        with contextlib.suppress(SettingError):  # It may be a label that only looks like one.
            return Origin.of(name).id
    return name


def note_origin(agent: Any, name: Name, keywords: dict[str, Any]) -> None:
    """Keep what `load` made `agent` from."""
    if is_ours(type(agent)) and not offers_identity(agent):
        agent.identity = Origin.of(name, keywords)
    else:
        with contextlib.suppress(TypeError):  # A class with slots allows no weak reference.
            weakref.finalize(agent, _made_from.pop, id(agent), None)
            _made_from[id(agent)] = name, keywords


def origin_of(agent: Any) -> Origin | None:
    """The origin of a name, or of an object that `load` made."""
    if isinstance(agent, str | os.PathLike):
        return Origin.of(agent)
    if isinstance(agent, ExternalBot):
        return Origin.of(agent.name)
    if offers_identity(agent) and isinstance(agent.identity, Origin):
        return agent.identity
    return Origin.of(*_made_from[id(agent)]) if id(agent) in _made_from else None


def code_checksum(agent: Any) -> str | None:
    """The SHA-256 of the files of an object's class, if it is a user's and has any."""
    return sha256(code_files(type(agent)))


def identity_of(agent: Any) -> dict[str, Any]:
    """Its `settings` and `files`, and a user's object's `class` and `code`, ready for JSON."""
    origin = origin_of(agent)
    named = origin() if origin else {"settings": {}, "files": {}}
    if origin and id(agent) not in _made_from:
        return {"settings": named["settings"], "files": named["files"]}
    description = Description()
    found = description.of_object(agent)
    settings = named["settings"] | found["settings"]
    return found | {"settings": settings, "files": named["files"] | description.files}
