"""Exploitability against compute: `python -m benchmarks.convergence`. Needs [train].

It replaces the figures and the picture that docs/study.md describes, unless --out names a folder.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.convergence.report import draw, table
from durak_env.files import write_atomically

FORMAT_VERSION = 1
RESULTS = Path(__file__).with_name("results.json")
PICTURE = Path(__file__).parents[2] / "docs" / "images" / "convergence.png"


def read(path: Path) -> dict[str, Any]:
    try:
        study = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot read {path}: {error}") from None
    if (
        not isinstance(study, dict)
        or study.get("version") != FORMAT_VERSION
        or "curves" not in study
    ):
        raise SystemExit(f"{path} holds no figures of version {FORMAT_VERSION}; run the study")
    return study


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.convergence", description=__doc__)
    parser.add_argument("--out", type=Path, help="a folder for results.json and convergence.png")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--redraw", action="store_true", help="use the figures that are there")
    form.add_argument("--smoke", action="store_true", help="some seconds on tiny; needs --out")
    given = parser.parse_args(arguments)
    if given.smoke and not given.out:
        parser.error("--smoke needs --out, or it would replace the published figures")
    results, picture = (given.out / p.name if given.out else p for p in (RESULTS, PICTURE))

    if not given.redraw:
        from benchmarks.convergence.measure import SMOKE, Plan, measure  # It imports torch.

        results.parent.mkdir(parents=True, exist_ok=True)
        study = {"version": FORMAT_VERSION} | measure(SMOKE if given.smoke else Plan())
        write_atomically(results, json.dumps(study) + "\n")
    study = read(results)
    draw(study, picture)
    print(table(study))


if __name__ == "__main__":
    main()
