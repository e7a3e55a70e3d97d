"""Figures as pixels."""

import contextlib
import functools
import math
import re

import numpy as np

from durak_env.drawing.shapes import Figure, Placed, Shape, Text
from durak_env.errors import MissingExtraError

try:
    from PIL import Image, ImageDraw, ImageFont
except ModuleNotFoundError as error:
    raise MissingExtraError.naming("render", "a picture of the table") from error

_OVERSAMPLING = 3  # Pillow's polygons have hard edges, so they are drawn large and then shrunk.
_CURVE = np.linspace(0, 1, 13)[1:, None]
_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}


def paint(figure: Figure) -> Image.Image:
    """The figure at one pixel to the unit."""
    return _draw(figure, 1).convert("RGB")


def _draw(figure: Figure, scale: float) -> Image.Image:
    image = Image.new("RGBA", (round(figure.width * scale), round(figure.height * scale)))
    pen = ImageDraw.Draw(image)
    for part in figure.parts:
        if isinstance(part, Placed):
            stamp = _stamp(part.figure, round(part.scale * scale, 3), part.angle)
            corner = part.x * scale - stamp.width / 2, part.y * scale - stamp.height / 2
            image.alpha_composite(stamp, (round(corner[0]), round(corner[1])))
        elif isinstance(part, Shape):
            points = [(x * scale, y * scale) for x, y in _outline(part.path)]
            if part.fill:
                pen.polygon(points, part.fill)
            if part.stroke:
                pen.line(points, part.stroke, max(1, round(part.width * scale)), "curve")
        else:
            _write(pen, part, scale)
    return image


@functools.lru_cache(maxsize=1024)
def _stamp(figure: Figure, scale: float, angle: float) -> Image.Image:
    # What lies within an oversampled figure is already large.
    factor = _OVERSAMPLING if scale <= 1 else 1
    image = _draw(figure, scale * factor)
    return image.rotate(-angle, Image.Resampling.BILINEAR, expand=True).reduce(factor)


def _outline(path: str) -> list[list[float]]:
    points: list[list[float]] = []
    for command, numbers in re.findall(r"([MLQCZ])([^MLQCZ]*)", path):
        given = np.array(numbers.split(), float).reshape(-1, 2).tolist()
        if command in "QC":
            controls, n = np.array([points[-1], *given]), len(given)
            weights = [math.comb(n, k) * _CURVE**k * (1 - _CURVE) ** (n - k) for k in range(n + 1)]
            given = (np.hstack(weights) @ controls).tolist()
        points += points[:1] if command == "Z" else given
    return points


def _write(pen: ImageDraw.ImageDraw, text: Text, scale: float) -> None:
    size = text.size * scale
    pen.text(
        (text.x * scale, text.y * scale),
        text.text,
        text.fill,
        _font(round(size), text.text.isascii()),
        _ANCHORS[text.anchor],
        stroke_width=size / 36 * text.bold,
    )


@functools.cache
def _font(size: int, ascii_only: bool) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font, which is the same everywhere but has no Cyrillic, or the system's."""
    for name in () if ascii_only else ("DejaVuSans.ttf", "Arial.ttf", "arial.ttf"):
        with contextlib.suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)
