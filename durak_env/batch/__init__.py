"""Games that restart as they end: every seat the caller's, or one seat against agents."""

import sys

from durak_env.batch import slots
from durak_env.game import lineup, players, views

# The pickles of release 0.1 look for their classes in these modules.
_MOVED = {"lineup": lineup, "players": players, "tables": slots, "views": views}
sys.modules.update({f"{__name__}.{name}": module for name, module in _MOVED.items()})
