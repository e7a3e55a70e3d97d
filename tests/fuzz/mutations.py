"""Seeded damage to good input. `DURAK_FUZZ=50 pytest tests/fuzz` tries fifty times as many."""

import functools
import os
import random
import re
import traceback

from durak_env import DurakError

SCALE = int(os.getenv("DURAK_FUZZ", "1"))

PIECES = [
    *" ,;:=/-.#[]{}\"'\\\n\r\t\0\x1a\ufeff\ufffd\u201c\ud800\u00b2\u0663\u0130♠",
    *["7H", "10s", "AS", "2C", "attack ", "defend ", "take", "pass", "show", "none", "true"],
    *["0", "1", "-1", "1e999", "nan", "null", "\\u0000", "\\ud800", "9" * 5000, "[" * 2000],
    "0x" + "f" * 5000,
]
NUMBERS = [0, 1, 2, 3, 8, 9, -1, 52, 53, 127, 128, 255, 2**31, 2**63, 2**64, 0.5, 2.0, 1e300]
ODD = [None, True, False, "", "none", "x" * 5000, [], [[]], [None], {}, {"": 0}, *NUMBERS]
ODD += [float("nan"), float("inf")]
# What only a Python caller can pass.
DEEP = functools.reduce(lambda inner, _: [inner], range(100_000), [])
EXOTIC = [*ODD, 10**5000, DEEP, b"7H", {1: 2}, {"7H"}, (), object(), 1j]

# Python's own words, which name no cause that a user knows.
_UNHELPFUL = re.compile(r"object (is not|has no)|indices must be|unhashable|sequence element")


def changed_text(text, rng):
    start = rng.randint(0, len(text))
    end = min(start + rng.choice([0, 0, 1, 1, 2, 3, 10, len(text)]), len(text))
    borrowed = text[rng.randint(0, len(text)) :][: rng.randint(1, 12)]
    middle = rng.choice(["", rng.choice(PIECES), borrowed, text[start:end].swapcase()])
    return text[:start] + middle + text[end:]


def changed_bytes(data, rng):
    if rng.random() < 0.3:
        lines = data.splitlines(keepends=True)
        lines.insert(rng.randint(0, len(lines)), rng.choice(lines))
        return b"".join(line for line in lines if rng.random() < 0.9)
    if rng.random() < 0.3:
        at = rng.randrange(len(data))
        return data[:at] + rng.randbytes(1) + data[at + 1 :]
    return changed_text(data.decode("latin-1"), rng).encode("latin-1", "backslashreplace")


def changed_value(value, rng, odd=ODD):
    """`value` with one part, at any depth, replaced, removed, repeated or added."""
    roll = rng.random()
    if isinstance(value, dict) and value and roll < 0.95:
        key = rng.choice(list(value))
        if roll < 0.8:
            return value | {key: changed_value(value[key], rng, odd)}
        rest = {other: item for other, item in value.items() if other != key}
        return rest if roll < 0.9 else rest | {changed_text(str(key), rng): value[key]}
    if isinstance(value, list) and value and roll < 0.9:
        at = rng.randrange(len(value))
        changed = [changed_value(value[at], rng, odd)]
        middle = rng.choice([changed, changed, [], [value[at]] * 2, [rng.choice(value)]])
        return value[:at] + middle + value[at + 1 :]
    if isinstance(value, str) and roll < 0.6:
        return changed_text(value, rng)
    if isinstance(value, int) and roll < 0.5:
        return not value if isinstance(value, bool) else value + rng.choice([-2, -1, 1, 2])
    return rng.choice(odd)


def fuzz(read, make, cases, *, mixed=True):
    """`read` must take some of what `make(rng)` gives, and refuse the rest in its own words.

    Without `mixed` it may take all or refuse all, as in a handful of cases.
    """
    faults, refused = {}, 0
    for seed in range(cases * SCALE):
        given = make(random.Random(seed))
        try:
            read(given)
        except Exception as error:
            if isinstance(error, DurakError) and str(error) and not _UNHELPFUL.search(str(error)):
                refused += 1
            else:
                place = traceback.extract_tb(error.__traceback__)[-1]
                fault = f"seed {seed}: {error!r:.200} at {place.filename}:{place.lineno}"
                faults.setdefault((place.filename, place.lineno), fault)
    assert not faults, "\n".join(faults.values())
    assert 0 < refused < cases * SCALE or not mixed
