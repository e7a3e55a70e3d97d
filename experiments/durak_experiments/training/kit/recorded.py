"""The decisions of a record file, as the run's network reads them."""

import os

import numpy as np

from durak_env import Observer, Positions, SettingError
from durak_experiments.records import read_records, to_arrays
from durak_experiments.records.held_out import require_training_deals
from durak_experiments.training.kit.decisions import Decisions, deal_numbers


def recorded(
    path: str | os.PathLike[str], agent: str | None, observer: Observer, reads_tokens: int
) -> Decisions:
    layout, records = observer.layout, list(read_records(path))
    deals, longest = [], 0
    for record in records:
        game = record.game
        if game.rules != layout.rules:
            raise SettingError(
                f"{path} has a game of {game.rules}, and the run is for {layout.rules}; "
                "train by the rules of the records"
            )
        require_training_deals(record, path)
        ends = Positions.along(game, [0, max(0, game.moves_made - 1)])
        deals.append(deal_numbers(ends.state()[:1])[0])
        longest = max(longest, ends.tokens()[1].max()) if reads_tokens is True else reads_tokens
    arrays = to_arrays(records, agent=agent, history=layout.history, tokens=int(longest))
    return Decisions(
        observation=observer.extend(arrays["observations"]),
        action_mask=arrays["masks"],
        action=arrays["actions"],
        deal=np.array(deals)[arrays["games"]],
        **{name: arrays[name] for name in ("tokens", "token_lengths") if name in arrays},
    )
