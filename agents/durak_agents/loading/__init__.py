"""From a name, a model file or a Python file to an agent."""

import sys

from durak_agents.user_code import code

# A model that release 0.1 pickled looks for the wrapper of its features here.
sys.modules[f"{__name__}.code"] = code
