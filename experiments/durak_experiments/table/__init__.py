"""A seat at the table, in the terminal or the browser. The names in `__all__` are public."""

from durak_experiments.table.gif import write_gif
from durak_experiments.table.terminal import play, replay
from durak_experiments.table.web import serve

__all__ = ["play", "replay", "serve", "write_gif"]
