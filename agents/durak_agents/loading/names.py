"""Settings in an agent's name, as in `runs/mine:temperature=0.5,strict=false`."""

import re
from typing import Any

from durak_env import checks
from durak_env.errors import SettingError
from durak_env.schema import Typed


def split_settings(name: str) -> tuple[str, dict[str, Any]]:
    """The name without its settings, and the settings as they were typed."""
    start = re.search(r":\s*\w+\s*=", name)
    if start is None:
        return name.strip(), {}
    settings: dict[str, Any] = {}
    for item in filter(str.strip, name[start.start() + 1 :].split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (equals and key.isidentifier() and value):
            raise SettingError(
                f"{checks.quoted(item)} in {checks.quoted(name)} is not a setting; write name=value"
            )
        if key in settings:
            raise SettingError(f"{key} is set twice in {checks.quoted(name)}")
        settings[key] = Typed(value)
    return name[: start.start()].strip(), settings
