"""A tournament's settings in a TOML file."""

import os
from typing import Any

from durak_env import Rules, SettingError, checks
from durak_experiments.arena.playing.entrants import MAX_ENTRANTS, unused_name
from durak_experiments.config_file import is_none, read_config, rule_fields

_KEYS = ("agents", "rules", "style", "games", "seed", "anchor")
_RUN_KEYS = ("time_limit", "purpose", "workers", "concurrency", "ray", "records", "out")


def read_tournament(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The arguments of `tournament` that the file sets, with `rules` as a table of fields."""
    settings = read_config(path)
    try:
        for key in settings:
            if key in Rules().to_dict():
                raise SettingError(f"{key} belongs under [rules]")
            if key not in (*_KEYS, *_RUN_KEYS):
                raise SettingError(checks.unknown("setting", key, (*_KEYS, *_RUN_KEYS)))
        settings["rules"] = rule_fields(settings.get("rules", {}))
        for key in settings["rules"].keys() & {*_KEYS, *_RUN_KEYS}:
            raise SettingError(f"{key} belongs above [rules]")
        if "agents" in settings:
            settings["agents"] = _agents(settings["agents"])
    except SettingError as error:
        raise SettingError(f"{path}: {error}") from None
    if is_none(settings.get("time_limit")):
        settings["time_limit"] = None
    return settings


def _agents(entries: Any) -> dict[str, str]:
    if isinstance(entries, list) and len(entries) > MAX_ENTRANTS:
        raise SettingError(f"give at most {MAX_ENTRANTS} agents, not {len(entries):,}")
    agents: dict[str, str] = {}
    for entry in entries if isinstance(entries, list) and entries else [None]:
        fields: dict[str, Any] = dict(entry) if isinstance(entry, dict) else {"agent": entry}
        fields.setdefault("name", fields.get("agent"))
        if len(fields) != 2 or not all(isinstance(fields.get(k), str) for k in ("agent", "name")):
            raise SettingError(
                'agents must be a list, as in ["greedy", {name = "mine", agent = "runs/mine"}], '
                f"not {checks.quoted(entries if entry is None else entry)}"
            )
        agents[unused_name(fields["name"].strip(), agents)] = fields["agent"].strip()
    return agents
