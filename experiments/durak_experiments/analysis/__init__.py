"""Judging moves by what the seat that made them knew. The names in `__all__` are public."""

from durak_experiments.analysis.position import position_view
from durak_experiments.analysis.ranking import MoveValue, rank_moves
from durak_experiments.analysis.review import Analysis, analyse
from durak_experiments.analysis.verdicts import Verdict

__all__ = ["Analysis", "MoveValue", "Verdict", "analyse", "position_view", "rank_moves"]
