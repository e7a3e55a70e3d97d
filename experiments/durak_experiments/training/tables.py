"""`Tables`: a run's sets of rules, and the columns of `Decisions` that a network reads at each."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.internal.models import Model, Observed, feature_probe, state_layout, tokens_of
from durak_env import Layout, Observer, Positions, Rules, SettingError, TrainingError
from durak_experiments.records import read_records, to_arrays
from durak_experiments.records.held_out import require_training_deals
from durak_experiments.training.decisions import Decisions


class Tables:
    """With several, decisions have the column `table`, and may be padded to the widest."""

    def __init__(
        self,
        rules: Sequence[Rules],
        history: int,
        features: Callable[..., Any] | None,
        reads_tokens: int,
    ) -> None:
        self.rules, self._reads_tokens = tuple(rules), reads_tokens
        self._observers = [Observer(own, history, features) for own in rules]

    def decisions(
        self, table: int, games: Any, observation: Any, mask: Any, seat: Any
    ) -> Decisions:
        """Those of `games`, which have `state()` and `tokens()`, as a batch does."""
        columns = {"observation": observation, "action_mask": mask}
        if self._reads_tokens:
            columns["tokens"], columns["token_lengths"] = tokens_of(games, self._reads_tokens)
        if len(self.rules) > 1:
            columns["table"] = np.full(len(seat), table)
        return Decisions(**columns, state=games.state(), seat=seat)

    def of_positions(self, positions: Positions) -> Decisions:
        if positions.rules not in self.rules:
            raise SettingError(f"the positions are of {positions.rules}, unlike the run's games")
        if positions.is_over.any():
            raise SettingError("a game that is over has no decision; take positions[~is_over]")
        observer = self._observers[table := self.rules.index(positions.rules)]
        observation = observer.extend(positions.observation(observer.history))
        mask, seat = positions.action_mask(), positions.to_play
        return self.decisions(table, positions, observation, mask, seat)

    def of_records(self, path: str | os.PathLike[str], agent: str | None) -> Decisions:
        records, parts = list(read_records(path)), []
        for record in records:
            require_training_deals(record, path)
            if record.game.rules not in self.rules:
                raise SettingError(
                    f"{path} has a game of {record.game.rules}, and the run is for "
                    f"{self.rules[0]}; train by the rules of the records"
                )
        for table, rules in enumerate(self.rules):
            if own := [record for record in records if record.game.rules == rules]:
                parts.append(self._recorded(table, own, agent))
            else:
                raise SettingError(f"{path} has no game of {rules}, which the run is to learn")
        return Decisions.join(parts)

    def _recorded(self, table: int, records: list[Any], agent: str | None) -> Decisions:
        observer, deals, longest = self._observers[table], [], int(self._reads_tokens)
        for record in records:
            ends = Positions.along(record.game, [0, max(0, record.game.moves_made - 1)])
            deals.append(deal_numbers(ends.state()[:1])[0])
            if self._reads_tokens is True:
                longest = max(longest, int(ends.tokens()[1].max()))
        arrays = to_arrays(records, agent=agent, history=observer.history, tokens=longest)
        moves = Decisions(
            observation=observer.extend(arrays["observations"]),
            action_mask=arrays["masks"],
            action=arrays["actions"],
            deal=np.array(deals)[arrays["games"]],
            **{name: arrays[name] for name in ("tokens", "token_lengths") if name in arrays},
        )
        return moves.having(table=np.full(len(moves), table)) if len(self.rules) > 1 else moves

    def split(self, decisions: Decisions) -> Iterator[tuple[NDArray[np.int64] | None, Observed]]:
        """Each table's rows, or None if it has all; and its arrays, without their padding."""
        if len(self.rules) == 1:
            yield None, self._observed(0, decisions, slice(None))
            return
        if "table" not in decisions.columns:
            raise TrainingError("the run has several tables, so decisions need the column table")
        tables = np.unique(decisions.table).tolist() or [0]
        for table in tables:
            rows = np.flatnonzero(decisions.table == table) if len(tables) > 1 else None
            yield rows, self._observed(table, decisions, slice(None) if rows is None else rows)

    def _observed(self, table: int, decisions: Decisions, rows: Any) -> Observed:
        observer, rules, columns = self._observers[table], self.rules[table], decisions.columns

        def cut(name: str, width: int, kind: Any) -> NDArray[Any]:
            column = getattr(decisions, name)  # Compiled code would read past a narrow one.
            if column.ndim < 2 or column.shape[1] < width or (name != "tokens" and column.ndim > 2):
                raise TrainingError(
                    f"the column {name} must have {width} values in a row, not {column.shape[1:]}"
                )
            return np.ascontiguousarray(column[rows, :width], kind)

        tokens = lengths = state = None
        if self._reads_tokens:
            lengths = decisions.token_lengths[rows]
            tokens = cut("tokens", lengths.max(initial=0), np.int8)
        if "state" in columns:
            state = cut("state", state_layout(rules).size, np.int8)
        seen = (
            cut("observation", observer.size, observer.dtype),
            cut("action_mask", rules.num_actions, np.int8),
        )
        return Observed(observer.layout, *seen, tokens, lengths, state)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Tables":
        return self  # It never changes, and a user's features need not allow a copy.


def blank_model(
    layouts: list[Layout], features: Callable[..., Any] | None, features_name: str | None
) -> Model:
    """A model without weights, which reads these layouts and features."""
    widths = {Observer(layout.rules, layout.history, features).width for layout in layouts}
    if len(widths) > 1:
        raise SettingError("features must return the same number of columns at every table")
    rules, history = tuple(layout.rules for layout in layouts), layouts[0].history
    probe, width = feature_probe(rules, history, features), widths.pop()
    return Model(
        {}, rules, history=history, features=features_name, feature_width=width, feature_probe=probe
    )


def deal_numbers(first_states: NDArray[np.int8]) -> NDArray[np.int64]:
    """A hash of each game's first state, which is the same whenever the deal is."""
    factors = np.random.PCG64(0).random_raw(first_states.shape[1])
    return (first_states.astype(np.uint64) @ factors >> 16).astype(np.int64)
