"""Pictures of a table. `to_svg` needs nothing; `to_image` needs the [render] extra."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from durak_env.drawing import svg
from durak_env.drawing.scene import scene
from durak_env.game.public import PublicState

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["to_image", "to_svg"]


def to_svg(table: PublicState, names: Sequence[str] | None = None) -> str:
    """A `Game` with all cards open, or a `View` as its seat sees it. `names` label the seats.

    >>> from durak_env import Game
    >>> to_svg(Game(seed=7).view(0))[:4]
    '<svg'
    """
    return svg.document(scene(table, names))


def to_image(table: PublicState, names: Sequence[str] | None = None) -> "Image":
    """The picture of `to_svg` as a Pillow image of 960 by 640 pixels."""
    from durak_env.drawing import raster

    return raster.paint(scene(table, names))


# Jupyter looks for this method. It is added from here, so that the game need not import drawing.
PublicState._repr_svg_ = lambda table: to_svg(table)  # type: ignore[attr-defined]
