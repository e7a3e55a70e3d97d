"""`Review`: a record that is open for stepping through, and its analysis."""

import threading
from collections.abc import Iterator

from durak_env import AgentLike, Move
from durak_experiments.analysis import Analysis
from durak_experiments.analysis.adviser import Adviser
from durak_experiments.analysis.review import advised_analysis, check_length
from durak_experiments.records import Record
from durak_experiments.table.move_log import human_seat, labels_for, log_of
from durak_experiments.table.picking import FileGame
from durak_experiments.table.web.background import StoppedError


class Review:
    """Safe to share between threads. The analysis is made once, when it is first asked for."""

    def __init__(self, game: Record | FileGame, adviser: AgentLike) -> None:
        self.file = game if isinstance(game, FileGame) else None
        record, self.has_next = game.read() if isinstance(game, FileGame) else (game, False)
        check_length(record)
        self.record, self.log = record, log_of(record.game)
        self.you = human_seat(record.agents)
        self.labels = labels_for(record.agents, self.you)
        self._adviser, self._lock, self._is_open = adviser, threading.RLock(), True
        self._analysis: Analysis | None = None

    def analysis(self) -> Analysis:
        with self._lock:
            if self._analysis is None:
                with Adviser(self._adviser, self.record.game.rules) as advice:
                    self._analysis = advised_analysis(self.record, advice, self._moves_while_open())
            return self._analysis

    def close(self) -> None:
        """Stop an analysis that is under way, so that leafing through a file piles up no work."""
        self._is_open = False
        with self._lock:  # That of an analysis is free once it has closed its adviser.
            self._analysis = None

    def _moves_while_open(self) -> Iterator[tuple[int, Move]]:
        for made in self.record.game.history:
            if not self._is_open:
                raise StoppedError("that record was closed")
            yield made
