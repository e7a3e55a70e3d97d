"""Where everything lies on the table."""

import functools
from collections.abc import Iterator, Sequence

from durak_env.drawing import cards
from durak_env.drawing.seats import Hand, printable, role, team_number, visible_hands
from durak_env.drawing.shapes import Figure, Part, Placed, Shape, Text, box, disc
from durak_env.errors import SettingError
from durak_env.game import text
from durak_env.game.public import PublicState
from durak_env.game.view import View

WIDTH, HEIGHT = 960, 640
_MIDDLE = 318
_LIGHT, _FAINT, _PLATE = "#f6f1e2", "#b4d3bf", "#10321f"
_TEAM_PLATES = {1: "#123a5e", 2: "#4d1826"}
_ROLE_COLOURS = {"attacks": "#ffb199", "defends": "#a5d2ff", "takes": "#a5d2ff", "durak": "#ffb199"}


def scene(table: PublicState, names: Sequence[str] | None = None) -> Figure:
    """A view with its seat at the bottom, or a game with seat 0 there. Play goes clockwise."""
    hands = visible_hands(table)
    players = len(hands)
    if names is not None and (isinstance(names, str) or len(names) != players):
        raise SettingError(f"names must be a list of {players}, one for each seat, not {names!r}")
    labels = [f"seat {s}" if names is None else f"{s}: {names[s]}" for s in range(players)]
    bottom = table.seat if isinstance(table, View) else 0

    parts: list[Part] = [Placed(_felt(), WIDTH / 2, HEIGHT / 2)]
    room = (WIDTH - 70) / (players - 1)
    for place in range(players - 1):
        seat, x = (bottom + 1 + place) % players, 35 + room * (place + 0.5)
        parts += _plate(table, seat, labels[seat], x, 54, min(room - 8, 190))
        parts += _fan(hands[seat], x, 130, min(room - 12, 620), 0.64 if players < 6 else 0.52)
    parts += [*_talon(table), *_discards(table), *_bout(table)]
    parts += _fan(hands[bottom], WIDTH / 2, 502, 860, 0.9)
    parts += _plate(table, bottom, labels[bottom], WIDTH / 2, 594, 190)
    parts.append(Text(text.status(table), WIDTH - 62, 600, 15, _LIGHT, "end"))
    if table.history:
        parts.append(Text("seat {}: {}".format(*table.history[-1]), 62, 600, 15, _FAINT, "start"))
    return Figure("table", WIDTH, HEIGHT, tuple(parts))


@functools.cache
def _felt() -> Figure:
    parts = (
        Shape(box(0, 0, WIDTH, HEIGHT, 0), "#1a1613"),
        Shape(box(4, 4, WIDTH - 8, HEIGHT - 8, 56), "#5c3a21"),
        Shape(box(16, 16, WIDTH - 32, HEIGHT - 32, 46), "#1d6340", "#33200f", 3),
        Shape(box(205, 222, 590, 192, 40), "#216d47", "#3a8560", 1.5),
    )
    return Figure("felt", WIDTH, HEIGHT, parts)


@functools.cache
def _tablet(width: int, lit: bool, team: int | None) -> Figure:
    fill, ending = (_PLATE, "") if team is None else (_TEAM_PLATES[team], f"-team-{team}")
    shape = Shape(box(2, 2, width - 4, 42, 12), fill, cards.GOLD if lit else None, 3)
    return Figure(f"plate-{width}-{lit}{ending}", width, 46, (shape,))


def _plate(
    table: PublicState, seat: int, label: str, x: float, y: float, width: float
) -> Iterator[Part]:
    size, does = table.hand_sizes[seat], role(table, seat)
    held = f"{size} card{'s' * (size != 1)}"
    below = "out" if does == "out" else f"{does}, {held}" if does else held
    team = team_number(table.rules, seat) if table.rules.teams else None
    yield Placed(_tablet(int(width), seat == table.to_play, team), x, y)
    if team is not None and y < _MIDDLE:
        yield Text(f"team {team}", x, y - 25, 12, _LIGHT)
    elif team is not None:  # The hand lies above this plate.
        yield Text(f"team {team}", x - width / 2 - 6, y + 5, 12, _LIGHT, "end")
    yield Text(printable(label, int(width / 9)), x, y - 3, 15, _LIGHT, bold=True)
    yield Text(below, x, y + 14, 13, _ROLE_COLOURS.get(does, _FAINT))


def _fan(hand: Hand, x: float, y: float, room: float, scale: float) -> Iterator[Part]:
    """Overlapping cards, in as many rows as it takes to leave every corner in sight."""
    width = cards.WIDTH * scale
    # How much of each card must show.
    needs = [width * (0.28 if card else 0.1) for card in hand]
    rows: list[list[int]] = [[]]
    for i in range(len(hand)):
        if sum(needs[k] for k in rows[-1]) + width > room:
            rows.append([])
        rows[-1].append(i)
    drop = min(0.38 * cards.HEIGHT * scale, 84 / len(rows))
    for number, row in enumerate(rows):
        least = sum(needs[k] for k in row[:-1])
        stretch = min((room - width) / least, 2.6) if least else 0
        left = x - least * stretch / 2
        for k in row:
            card = hand[k]
            yield Placed(cards.face(card) if card else cards.back(), left, y + number * drop, scale)
            left += needs[k] * stretch


@functools.cache
def _counter() -> Figure:
    return Figure("counter", 60, 60, (Shape(disc(30, 30, 28), cards.PAPER, cards.GOLD, 3),))


def _talon(table: PublicState) -> Iterator[Part]:
    size, x = table.talon_size, 88
    if size and table.trump_card:
        # Turned this way, the corner that sticks out is the one that names the card.
        yield Placed(cards.face(table.trump_card), x + 46, _MIDDLE, 0.76, 90)
    else:
        yield Placed(_counter(), x + 20, _MIDDLE)
        yield Placed(cards.pip(table.trump), x + 20, _MIDDLE, 0.32)
    for layer in range((size + 4) // 6):
        yield Placed(cards.back(), x - layer, _MIDDLE - 1.5 * layer, 0.76)
    yield Text(f"talon {size}" if size else "trump", x + 20, _MIDDLE + 78, 15, _FAINT)


def _discards(table: PublicState) -> Iterator[Part]:
    size, x = len(table.discards), WIDTH - 94
    for angle in (-9, 12, -20, 4, 21, -3)[: (size + 3) // 4]:
        yield Placed(cards.back(), x, _MIDDLE, 0.7, angle)
    yield Text(f"discards {size}", x, _MIDDLE + 78, 15, _FAINT)


def _bout(table: PublicState) -> Iterator[Part]:
    pairs = table.table
    step = min(112, 570 / max(len(pairs), 1))
    scale = max(min(0.8, step / 125), 0.5)
    for i, (attack, defence) in enumerate(pairs):
        x = 500 + step * (i - (len(pairs) - 1) / 2)
        yield Placed(cards.face(attack), x - 11 * scale, _MIDDLE - 18, scale, -3)
        if defence:
            yield Placed(cards.face(defence), x + 13 * scale, _MIDDLE + 20, scale, 7)
