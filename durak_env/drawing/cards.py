"""The faces and the back of the cards."""

import functools

from durak_env.drawing.shapes import Figure, Part, Placed, Shape, Text, box, disc
from durak_env.game.notation import ACE, Card, Suit

WIDTH, HEIGHT = 100, 140
JACK, QUEEN, KING = 11, 12, 13
PAPER, INK, RED, BLUE, GOLD = "#fffdf6", "#1c1c24", "#c4202c", "#27497c", "#e2ae3c"
_EDGE, _SKIN, _WINE = "#8d897c", "#f7dcbc", "#8c2230"

_SUIT_PATHS = {
    Suit.SPADES: [
        "M 50 2 C 40 22 7 40 7 62 C 7 75 16 82 26 82 C 35 82 42 77 46 70 C 45 83 41 92 33 98 "
        "L 67 98 C 59 92 55 83 54 70 C 58 77 65 82 74 82 C 84 82 93 75 93 62 C 93 40 60 22 50 2 Z"
    ],
    Suit.HEARTS: [
        "M 50 96 C 38 74 4 56 4 30 C 4 14 15 6 27 6 C 38 6 47 13 50 25 "
        "C 53 13 62 6 73 6 C 85 6 96 14 96 30 C 96 56 62 74 50 96 Z"
    ],
    Suit.DIAMONDS: ["M 50 0 Q 67 28 89 50 Q 67 72 50 100 Q 33 72 11 50 Q 33 28 50 0 Z"],
    Suit.CLUBS: [
        disc(50, 21, 20),
        disc(21, 61, 20),
        disc(79, 61, 20),
        "M 43 38 L 57 38 L 55 49 L 66 48 L 62 64 L 53 62 Q 54 88 66 99 L 34 99 Q 46 88 47 62 "
        "L 38 64 L 34 48 L 45 49 Z",
    ],
}

# For each number, the heights of its pips in the two side columns and in the middle one.
_TWO, _THREE, _FOUR = (30, 110), (30, 70, 110), (28, 56, 84, 112)
_PIPS = {
    2: ((), _TWO),
    3: ((), _THREE),
    4: (_TWO, ()),
    5: (_TWO, (70,)),
    6: (_THREE, ()),
    7: (_THREE, (50,)),
    8: (_THREE, (50, 90)),
    9: (_FOUR, (70,)),
    10: (_FOUR, (42, 98)),
}


def colour(suit: Suit) -> str:
    return RED if suit in (Suit.HEARTS, Suit.DIAMONDS) else INK


@functools.cache
def pip(suit: Suit) -> Figure:
    shapes = tuple(Shape(path, colour(suit)) for path in _SUIT_PATHS[suit])
    return Figure(suit.name.lower(), 100, 100, shapes)


@functools.cache
def face(card: Card) -> Figure:
    """A card of `WIDTH` by `HEIGHT`. Its left quarter is enough to read it in a fan."""
    rank, mark = str(card)[:-1], pip(card.suit)
    letters = Text(rank, 14, 24, 21 if card.rank == 10 else 25, colour(card.suit), bold=True)
    corner = Figure(f"corner-{card}", 28, 50, (letters, Placed(mark, 14, 39, 0.19)))
    parts = [_blank(), *_middle(card), Placed(corner, 15, 27), Placed(corner, 85, 113, angle=180)]
    return Figure(str(card), WIDTH, HEIGHT, tuple(parts))


@functools.cache
def back() -> Figure:
    parts: list[Part] = [_blank(), Shape(box(6, 6, 88, 128, 4), _WINE)]
    for row in range(11):
        for x in range(18 + 8 * (row % 2), 84, 16):
            parts.append(Shape(_lozenge(x, 20 + 10 * row, 6, 8), "#a93a45"))
    parts += [
        Shape(box(10, 10, 80, 120, 2), stroke=GOLD),
        Shape(_lozenge(50, 70, 22, 30), _WINE, GOLD, 1.5),
        Shape(_lozenge(50, 70, 10, 14), GOLD),
    ]
    return Figure("back", WIDTH, HEIGHT, tuple(parts))


def _blank() -> Shape:
    return Shape(box(0.75, 0.75, WIDTH - 1.5, HEIGHT - 1.5, 8), PAPER, _EDGE, 1.2)


def _lozenge(x: float, y: float, across: float, up: float) -> str:
    return f"M {x} {y - up} L {x + across} {y} L {x} {y + up} L {x - across} {y} Z"


def _middle(card: Card) -> list[Part]:
    mark = pip(card.suit)
    if card.rank == ACE:
        return [Shape(_lozenge(50, 70, 37, 50), stroke=GOLD), Placed(mark, 50, 69, 0.4)]
    if card.rank in _PIPS:
        sides, centre = _PIPS[card.rank]
        spots = [(x, y) for y in sides for x in (36, 64)] + [(50, y) for y in centre]
        return [Placed(mark, x, y, 0.17, 180 * (y > 70)) for x, y in spots]
    half = _courtier(card)
    belt = Shape(box(13, 67.5, 74, 5, 2), GOLD, INK, 0.7)
    medal: list[Part] = [Shape(disc(50, 70, 9.5), PAPER, INK, 0.7), Placed(mark, 50, 70, 0.125)]
    return [Placed(half, 50, 35), Placed(half, 50, 105, angle=180), belt, *medal]


def _courtier(card: Card) -> Figure:
    """The upper half of a jack, a queen or a king."""
    robe, trim = (RED, BLUE) if colour(card.suit) == RED else (BLUE, RED)
    hair = {JACK: "#8a5a2b", QUEEN: "#5b3420", KING: "#d9d6cf"}[card.rank]
    locks = 57 if card.rank == QUEEN else 45
    outlined = [
        ("M 15 70 C 17 57 30 52 42 49 L 58 49 C 70 52 83 57 85 70 Z", robe),
        ("M 33 52 L 42 49 L 58 49 L 67 52 L 59 70 L 41 70 Z", GOLD),
        ("M 41 49 L 59 49 L 54 70 L 46 70 Z", trim),
        (f"M 38 26 Q 31 38 34 {locks} Q 50 {locks - 4} 66 {locks} Q 69 38 62 26 Z", hair),
        ("M 45 44 L 55 44 L 57 52 Q 50 60 43 52 Z", _SKIN),
        (box(39.5, 22, 21, 27, 10.5), _SKIN),
    ]
    if card.rank == KING:
        outlined += [
            ("M 39 38 Q 44 44 50 41 Q 56 44 61 38 Q 62 52 50 59 Q 38 52 39 38 Z", hair),
            ("M 37 28 L 33 11 L 43 19 L 50 8 L 57 19 L 67 11 L 63 28 Z", GOLD),
            (disc(50, 22, 2.4), trim),
        ]
    elif card.rank == QUEEN:
        outlined += [
            ("M 36 33 C 28 20 42 17 50 8 C 58 17 72 20 64 33 Q 50 20 36 33 Z", robe),
            ("M 36 33 Q 50 15 64 33 Q 50 24 36 33 Z", GOLD),
            *((disc(x, y, 1.8), PAPER) for x, y in ((41, 22), (50, 17), (59, 22))),
        ]
    else:
        outlined += [
            ("M 57 22 C 60 10 70 7 79 8 C 76 16 69 22 57 22 Z", GOLD),
            ("M 36 29 C 28 20 42 14 53 15 C 66 16 70 24 64 29 Z", trim),
            (box(36, 26, 28, 4, 2), robe),
        ]
    features = [
        *(Shape(disc(x, 35.5, 1.25), INK) for x in (45.5, 54.5)),
        *(Shape(disc(x, 63, 1.7), GOLD) for x in (25, 32, 68, 75)),
        Shape("M 47 44 Q 50 46 53 44", stroke=RED, width=1.2),
    ]
    shapes = [Shape(path, fill, INK, 0.7) for path, fill in outlined]
    return Figure(f"half-{card}", WIDTH, HEIGHT / 2, (*shapes, *features))
