"""A run's plan: all that decides its games, kept in its folder and compared on resuming."""

import contextlib
import dataclasses
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from durak_agents.internal.names import changed_files, files_named, pinned, sha256
from durak_env import DurakError, Player, Rules, SettingError, checks
from durak_experiments import folders
from durak_experiments.arena.playing.entrants import Entrant

# Version 1 has no `identities`, and before 3 users' agents are handed the engine's seeds.
FORMAT_VERSION = 3
PLAN = "plan.json"

Plan = dict[str, Any]


def claim_plan(stack: contextlib.ExitStack, folder: Path) -> Plan | None:
    """If a run was begun in `folder`, hold the folder until `stack` closes, and read its plan."""
    if not os.path.exists(folder / PLAN):  # noqa: PTH110 - Path.exists raises on overlong names
        return None
    folders.claim(stack, folder)
    try:
        plan = json.loads((folder / PLAN).read_bytes())
        if (version := plan["version"]) in (1, 2, FORMAT_VERSION):
            _check_shape(plan)
            return plan
    except (DurakError, KeyError, TypeError, ValueError, RecursionError):
        raise SettingError(f"{folder / PLAN} is damaged; begin again in another folder") from None
    raise SettingError(checks.unreadable_version(folder / PLAN, version, FORMAT_VERSION))


def _check_shape(plan: Plan) -> None:
    """Raise for what is used of a plan other than to compare it."""
    texts = [agent[key] for agent in plan["agents"] for key in ("name", "id")]
    numbers = [plan["seeds"][0]]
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
        found[k] = entrant = _as_version(entrant, stored["id"])
        if entrant.kind == "llm" and entrant.id == stored["id"]:  # It may be reached otherwise.
            found[k] = dataclasses.replace(entrant, name=stored["name"])
        # What it has written since must not alter its checksum in the result.
        if entrant.files and "identities" in earlier:
            files = earlier["identities"][k]["files"]
            if not changed_files(files, entrant.files)[0] and entrant.id == stored["id"]:
                found[k] = dataclasses.replace(entrant, sha256=stored.get("sha256"), files=files)
    return found


def _as_version(entrant: Entrant, begun: str) -> Entrant:
    """A bare name such as `net` goes on as the version that the run has `begun` with."""
    if entrant.kind != "built-in" or not isinstance(entrant.given, str):
        return entrant
    if (name := pinned(entrant.given, [begun])) == pinned(entrant.given):
        return entrant
    older = Entrant.of(name, entrant.name)
    recorded = older.id if entrant.recorded_name == entrant.id else entrant.name
    return dataclasses.replace(older, recorded_name=recorded)


def check_same(folder: Path, earlier: Plan, plan: Plan) -> None:
    """Refuse to go on with other games than those of the `earlier` plan, and say what differs."""
    now = json.loads(json.dumps(plan))
    folders.require_same_settings(folder, _comparable(earlier), _comparable(now))


def _comparable(plan: Plan) -> dict[str, Any]:
    """Not the release, nor how it wrote the rules, nor whether it could play in batches."""
    parts = ("records", "games", "seeds", "limits", "purpose", "question", "starts", "critic")
    return {name: plan.get(name) for name in (*parts, "wording")} | {
        "agents": [agent["name"] for agent in plan["agents"]],
        "rules": [Rules.from_dict(rules).to_dict() for rules in plan["rules"]],
        "tables": [members for members, _ in plan["tables"]],
    }


def check_same_players(
    folder: Path, earlier: Plan, plan: Plan, entrants: Sequence[Entrant], trusted: bool
) -> None:
    """Refuse agents whose version, settings, code or files have changed, unless `trusted`."""
    stored = earlier.get("identities", [None] * len(entrants))
    for entrant, agent, was, now in zip(
        entrants, earlier["agents"], stored, plan["identities"], strict=True
    ):
        changes = (
            _version_1_changes(entrant, agent) if was is None else folders.code_changes(was, now)
        )
        # Version 1 knew an object by its label.
        if agent["id"] != entrant.id and not (
            was is None and agent["id"] == Player.name_of(entrant.given)
        ):
            changes = iter([f"was {agent['id']} and is now {entrant.id}"])
        folders.require_same_code(folder, entrant.name, changes, trusted)


def _version_1_changes(entrant: Entrant, stored: dict[str, Any]) -> Iterator[str]:
    """Its one checksum, if any, left out the files that settings name, which come last."""
    files = [file for text in entrant.files for file in files_named(text)]
    starts = (sha256(files[:count]) for count in range(len(files), 0, -1))
    if stored.get("sha256") is not None and stored["sha256"] not in starts:
        yield "has other files"
