"""The base of the built-in agents."""

from durak_env import AgentError, Move, View, checks, core


class SeededAgent:
    """Draws one random key for each decision, the same that a `ViewBatch` would hold."""

    def __init__(self) -> None:
        self.reset(None)

    def reset(self, seed: int | None) -> None:
        """Start the random stream of `seed`, or a fresh one."""
        self._seed = (checks.seed(seed) + 2**63) % 2**64 - 2**63  # as a signed key
        self._decisions = 0

    def _next_key(self) -> int:
        self._decisions += 1
        return core.derive(self._seed, self._decisions - 1)


class DecisiveAgent(SeededAgent):
    """Has one move for a seed and a view, which is then its whole policy."""

    def __init_subclass__(cls) -> None:
        # A policy that is inherited from above an `act` is taken for stale. This one asks `act`.
        super().__init_subclass__()
        if cls.policy is DecisiveAgent.policy:
            cls.policy = DecisiveAgent.policy  # type: ignore[method-assign]

    def act(self, view: View) -> Move:
        raise NotImplementedError

    def policy(self, view: View) -> dict[Move, float]:
        """1 for the move that `act` makes, and 0 for the others."""
        chosen = self.act(view)
        return {move: float(move == chosen) for move in view.legal_moves()}


def moves_to_choose(view: View) -> list[Move]:
    """The legal moves of `view`. It is an error to ask an agent for a move where there is none."""
    require_turn(view)
    return view.legal_moves()


def require_turn(view: View) -> None:
    if not isinstance(view, View):
        raise AgentError(f"an agent acts on a view, as from game.view(game.to_play), not {view!r}")
    if view.to_play != view.seat:
        why = "the game is over" if view.is_over else f"seat {view.to_play} is to play"
        raise AgentError(f"seat {view.seat} has no move to make: {why}")
