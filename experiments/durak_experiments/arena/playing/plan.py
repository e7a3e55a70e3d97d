"""A run's plan: all that decides its games, kept in its folder and compared on resuming."""

import dataclasses
import json
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from durak_agents.loading import builtin
from durak_agents.loading.checksums import changed_files, files_named, sha256
from durak_env import DurakError, Player, Rules, SettingError, checks
from durak_experiments.arena.playing.entrants import Entrant

FORMAT_VERSION = 2  # Version 1 has no `identities`.
PLAN = "plan.json"
TRUST = "--trust-agents (in Python, trust_agents=True)"

Plan = dict[str, Any]


def read_plan(folder: Path) -> Plan | None:
    """The plan of the run in `folder`, if one was begun there."""
    if not os.path.exists(folder / PLAN):  # noqa: PTH110 - Path.exists raises on overlong names
        return None
    try:
        plan = json.loads((folder / PLAN).read_bytes())
        if (version := plan["version"]) in (1, FORMAT_VERSION):
            _check_shape(plan)
            return plan
    except (DurakError, KeyError, TypeError, ValueError, RecursionError):
        raise SettingError(f"{folder / PLAN} is damaged; begin again in another folder") from None
    raise SettingError(checks.unreadable_version(folder / PLAN, version, FORMAT_VERSION))


def _check_shape(plan: Plan) -> None:
    """Raise for what is used of a plan other than to compare it."""
    texts = [agent[key] for agent in plan["agents"] for key in ("name", "id")]
    numbers = []
    for _, identity in zip(plan["agents"], plan.get("identities", ()), strict=plan["version"] > 1):
        texts += list({**identity["settings"]})
        numbers += [file["size"] for file in {**identity["files"]}.values() if file["sha256"]]
    kinds = {*map(type, texts)} - {str}, {*map(type, numbers)} - {int}
    if any(kinds) or not all(type(batched) is bool for _, batched in plan["tables"]):
        raise TypeError
    list(map(Rules.from_dict, plan["rules"]))


def place_of(records: Path | None, folder: Path) -> str | None:
    """Where the records are as seen from the run's folder, so that the two can move together."""
    if records is None:
        return None
    try:
        return os.path.relpath(records.resolve(), folder.resolve())
    except ValueError:  # On Windows, no path leads to another drive.
        return str(records.resolve())


def as_begun(entrants: Sequence[Entrant], earlier: Plan) -> list[Entrant]:
    """The `entrants` as the `earlier` plan knew them, where they have not changed."""
    found = list(entrants)
    for k, (entrant, stored) in enumerate(zip(entrants, earlier["agents"], strict=False)):
        found[k] = entrant = _pinned(entrant, stored["id"].partition(":")[0])
        # What it has written since must not alter its checksum in the result.
        if entrant.files and "identities" in earlier:
            files = earlier["identities"][k]["files"]
            if not changed_files(files, entrant.files)[0] and entrant.id == stored["id"]:
                found[k] = dataclasses.replace(entrant, sha256=stored.get("sha256"), files=files)
    return found


def _pinned(entrant: Entrant, version: str) -> Entrant:
    """A bare name such as `net` goes on as the `version` that began the run, not the newest."""
    if entrant.kind == "built-in" and isinstance(entrant.given, str):
        base, colon, settings = entrant.given.partition(":")
        if version in builtin.BUILT_IN and version.rpartition("-v")[0] == base.strip().lower():
            older = Entrant.of(version + colon + settings, entrant.name)
            recorded = older.id if entrant.recorded_name == entrant.id else entrant.name
            return dataclasses.replace(older, recorded_name=recorded)
    return entrant


def check_same(folder: Path, earlier: Plan, plan: Plan) -> None:
    """Refuse to go on with other games than those of the `earlier` plan, and say what differs."""
    was, now = _comparable(earlier), _comparable(json.loads(json.dumps(plan)))
    changed = [name for name in now if was[name] != now[name]]
    if changed:
        named = " and ".join(f"{name} ({_change(was[name], now[name])})" for name in changed)
        raise SettingError(
            f"cannot resume {folder}: it was begun with other {named}; resume with the same "
            "agents and settings, or choose another folder"
        )


def _comparable(plan: Plan) -> dict[str, Any]:
    """Not the release, nor how it wrote the rules, nor whether it could play in batches."""
    parts = ("records", "games", "seeds", "limits", "purpose", "question", "starts", "critic")
    return {name: plan.get(name) for name in parts} | {
        "agents": [agent["name"] for agent in plan["agents"]],
        "rules": list(map(Rules.from_dict, plan["rules"])),
        "tables": [members for members, _ in plan["tables"]],
    }


def _change(was: Any, now: Any) -> str:
    """The first difference within two values."""
    if isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        return _change(*next((a, b) for a, b in zip(was, now, strict=True) if a != b))
    if isinstance(was, dict) and isinstance(now, dict):
        for key in was | now:
            if was.get(key) != now.get(key):
                return f"{key} {_change(was.get(key), now.get(key))}"
    return f"{checks.quoted(was)}, now {checks.quoted(now)}"


def check_same_players(
    folder: Path, earlier: Plan, plan: Plan, entrants: Sequence[Entrant], trusted: bool
) -> None:
    """Refuse agents whose version, settings, code or files have changed, unless `trusted`."""
    stored = earlier.get("identities", [None] * len(entrants))
    for entrant, agent, was, now in zip(
        entrants, earlier["agents"], stored, plan["identities"], strict=True
    ):
        changes = _version_1_changes(entrant, agent) if was is None else _changes(was, now)
        # Version 1 knew an object by its label.
        if agent["id"] != entrant.id and not (
            was is None and agent["id"] == Player.name_of(entrant.given)
        ):
            changes = iter([f"was {agent['id']} and is now {entrant.id}"])
        if change := next(changes, None):
            if not trusted:
                raise SettingError(
                    f"cannot resume {folder}: it was begun with other agents: {entrant.name} "
                    f"{change}; restore it or choose another folder, or, if it still plays the "
                    f"same, add {TRUST}"
                )
            warnings.warn(f"{entrant.name} {change}; the result counts both", stacklevel=1)


def _changes(was: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    changed, grown = changed_files(was["files"], now["files"])
    for text in changed:
        yield f"has other content in {text}" if text in now["files"] else f"has lost {text}"
    if was.get("class") != now.get("class"):
        yield f"was a {was.get('class', 'name')} and is now a {now.get('class', 'name')}"
    if was.get("code") != now.get("code"):
        yield "has other code"
    if was["settings"] != (settings := json.loads(json.dumps(now["settings"]))):
        yield f"had the setting {_change(was['settings'], settings)}"
    for text in grown:
        warnings.warn(f"{text} has grown since the run began; it is taken for a log", stacklevel=1)


def _version_1_changes(entrant: Entrant, stored: dict[str, Any]) -> Iterator[str]:
    """Its one checksum, if any, left out the files that settings name, which come last."""
    files = [file for text in entrant.files for file in files_named(text)]
    starts = (sha256(files[:count]) for count in range(len(files), 0, -1))
    if stored.get("sha256") is not None and stored["sha256"] not in starts:
        yield "has other files"
