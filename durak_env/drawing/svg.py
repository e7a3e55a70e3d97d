"""Figures as SVG."""

from collections.abc import Iterable
from html import escape

from durak_env.drawing.shapes import Figure, Part, Placed, Shape

_OPENING = '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
_FONT = "Helvetica, Arial, sans-serif"


def document(figure: Figure) -> str:
    """One figure as a picture that needs no other file."""
    used = (part.figure for part in figure.parts if isinstance(part, Placed))
    size = f'viewBox="0 0 {figure.width} {figure.height}" width="{figure.width * 0.75:g}"'
    return f"{_OPENING} {size}>{_definitions(used)}{''.join(map(_element, figure.parts))}</svg>"


def _definitions(figures: Iterable[Figure]) -> str:
    groups: dict[str, str] = {}
    waiting = list(figures)
    while waiting:
        figure = waiting.pop()
        if figure.name not in groups:
            body = "".join(map(_element, figure.parts))
            groups[figure.name] = f'<g id="durak-{figure.name}">{body}</g>'
            waiting += [part.figure for part in figure.parts if isinstance(part, Placed)]
    return f"<defs>{''.join(groups.values())}</defs>"


def _element(part: Part) -> str:
    if isinstance(part, Shape):
        line = f' stroke="{part.stroke}" stroke-width="{part.width}" stroke-linejoin="round"'
        return f'<path d="{part.path}" fill="{part.fill or "none"}"{line if part.stroke else ""}/>'
    if isinstance(part, Placed):
        figure = part.figure
        return (
            f'<use xlink:href="#durak-{figure.name}" transform="translate({part.x:.4g} '
            f"{part.y:.4g}) rotate({part.angle:g}) scale({part.scale:.3g}) "
            f'translate({-figure.width / 2:g} {-figure.height / 2:g})"/>'
        )
    return (
        f'<text x="{part.x:.4g}" y="{part.y:.4g}" font-family="{_FONT}" font-size="{part.size}" '
        f'font-weight="{700 if part.bold else 400}" text-anchor="{part.anchor}" '
        f'fill="{part.fill}">{escape(part.text)}</text>'
    )
