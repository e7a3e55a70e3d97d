"""Rows as CSV, in which a name stays text."""

import csv
import io
from typing import Any

from durak_experiments.reports.text import printable

_FORMULA_SIGNS = ("=", "+", "-", "@")


def as_csv(rows: list[dict[str, Any]]) -> str:
    flat, text = [_flatten(row) for row in rows], io.StringIO()
    columns = list(dict.fromkeys(name for row in flat for name in row))
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writeheader()
    writer.writerows(flat)
    return text.getvalue()


def _flatten(row: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in row.items():
        if name.endswith("interval"):
            flat[f"{name}_low"], flat[f"{name}_high"] = value or (None, None)
        elif name == "rules":
            flat |= {"players": value["players"], "variant": value["variant"]}
        elif name.endswith("counts"):
            flat |= {f"{name}_{printable(key)}": count for key, count in value.items()}
        elif isinstance(value, str):
            # A spreadsheet would run a cell that starts like a formula.
            value = printable(value)
            flat[name] = "'" * value.lstrip().startswith(_FORMULA_SIGNS) + value
        else:
            flat[name] = value
    return flat
