"""The few things that a picture is made of. `svg` and `raster` can both draw them."""

from dataclasses import dataclass
from typing import Literal

_ARC = 0.5523  # Control points at this share of the radius make a Bezier curve a quarter circle.


@dataclass(frozen=True)
class Shape:
    """An SVG path of the absolute commands M, L, Q, C and Z, with spaces between all its parts."""

    path: str
    fill: str | None = None
    stroke: str | None = None
    width: float = 1


@dataclass(frozen=True)
class Text:
    """One line, with `y` at its baseline."""

    text: str
    x: float
    y: float
    size: float
    fill: str
    anchor: Literal["start", "middle", "end"] = "middle"
    bold: bool = False


@dataclass(frozen=True, eq=False)
class Figure:
    """A drawing that can be used many times. Figures of one name must look the same."""

    name: str
    width: float
    height: float
    parts: tuple["Part", ...]


@dataclass(frozen=True)
class Placed:
    """A figure with its centre at (x, y), turned clockwise by `angle` degrees."""

    figure: Figure
    x: float
    y: float
    scale: float = 1
    angle: float = 0


Part = Shape | Text | Placed


def box(x: float, y: float, width: float, height: float, radius: float) -> str:
    """The path of a rectangle with round corners."""
    right, bottom, r, k = x + width, y + height, radius, radius * (1 - _ARC)
    steps = (
        ("M", x + r, y),
        ("L", right - r, y),
        ("C", right - k, y, right, y + k, right, y + r),
        ("L", right, bottom - r),
        ("C", right, bottom - k, right - k, bottom, right - r, bottom),
        ("L", x + r, bottom),
        ("C", x + k, bottom, x, bottom - k, x, bottom - r),
        ("L", x, y + r),
        ("C", x, y + k, x + k, y, x + r, y),
        ("Z",),
    )
    return " ".join(f"{v}" if isinstance(v, str) else f"{v:.4g}" for step in steps for v in step)


def disc(x: float, y: float, radius: float) -> str:
    return box(x - radius, y - radius, 2 * radius, 2 * radius, radius)
