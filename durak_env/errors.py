"""One error class for each kind of mistake. All derive from `DurakError`."""

from durak_env.pickling import pickled


@pickled
class DurakError(Exception):
    """The base of every error that this project raises on purpose."""


@pickled
class RulesError(DurakError, ValueError):
    """Rules under which no game can be played."""


@pickled
class NotationError(DurakError, ValueError):
    """Text that names no card, suit or move."""


@pickled
class PositionError(DurakError, ValueError):
    """A position or a stored game that cannot be set up."""


@pickled
class IllegalMoveError(DurakError, ValueError):
    """A move or an action that is not allowed now. The game is unchanged."""


@pickled
class SettingError(DurakError, ValueError):
    """An argument or a setting that is unknown or out of range."""


@pickled
class ResetNeededError(DurakError, RuntimeError):
    """An environment was used before `reset`, or stepped after its game ended."""


@pickled
class AgentError(DurakError, ValueError):
    """An agent that cannot be found, or that does not behave as an agent."""

    cause = "error"  # "illegal" if it answered with a move that it may not make
    reason = ""  # then, what is wrong with that move


@pickled
class ModelError(DurakError, ValueError):
    """A model that is missing, damaged, or made for other rules or features."""


@pickled
class TrainingError(DurakError, RuntimeError):
    """A run that cannot start or go on. What it has saved stays whole."""


@pickled
class MissingExtraError(DurakError, ImportError):
    """A feature needs an optional part of the installation."""

    @classmethod
    def naming(cls, extra: str, feature: str) -> "MissingExtraError":
        """The error for `feature`, with the commands that install `extra`."""
        return cls(
            f"{feature} needs the [{extra}] extra: "
            f'run `pip install "durak-env[{extra}] @ git+URL"` with the URL that you installed '
            f'from, or `pip install ".[{extra}]"` in a clone'
        )
