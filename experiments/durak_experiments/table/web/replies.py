"""What the browser is told. While a game lasts, all of it is made from the person's `View`."""

from collections.abc import Iterable, Sequence
from typing import Any

from durak_env import Card, Game, Player, Rules, View, checks
from durak_env.drawing.seats import role, team_number, visible_hands
from durak_experiments.table.move_log import LogEntry, result_words, side_words
from durak_experiments.table.series import Series
from durak_experiments.table.session import YOU, GameSession
from durak_experiments.table.transfers import barred_transfers, receiver
from durak_experiments.table.web.lobby import MAX_UPLOAD, Lobby
from durak_experiments.table.web.review import Review

Reply = dict[str, Any]


def offer(lobby: Lobby) -> Reply:
    return {
        "agents": list(lobby.offered),
        "opponents": lobby.proposed,
        "rules": lobby.rules.to_dict(),
        "adviser": Player.name_of(lobby.adviser),
        "has_beliefs": lobby.has_beliefs,
        "pace": lobby.pace,
        "series": lobby.series,
        "max_upload": MAX_UPLOAD,
    }


def game(key: str, session: GameSession, lobby: Lobby) -> Reply:
    table, log, revision, can_undo, series = session.state()
    return _table(table, session.labels, log, YOU) | {
        "key": key,
        "revision": revision,
        "can_undo": can_undo,
        "legal": [str(move) for move in table.legal_moves()],
        "result": result_words(table, session.labels, YOU) if table.is_over else None,
        "transfers": _transfers(table) if isinstance(table, View) else None,
        "series": series and _series(series, session.labels, table.is_over),
        # As a request for a new game would put it.
        "setup": {
            "rules": session.rules.to_dict(),
            "opponents": [lobby.offered_as(agent) for agent in session.opponents],
            "series": series and series.custom,
        },
    }


def _transfers(view: View) -> Reply:
    barred = {str(card): why for card, why in barred_transfers(view).items()}
    return {"to": receiver(view), "barred": barred}


def _series(series: Series, labels: Sequence[str], is_over: bool) -> Reply:
    return {
        "game": len(series.losers) + (not is_over),
        "sides": [{"name": name, "lost": lost} for name, lost in series.tally(labels, YOU)],
        "draws": series.draws,
        "tally": series.tally_words(labels, YOU),
        "lead": series.lead_words(labels) if is_over else None,
    }


def frame(key: str, review: Review, at: int, seat: int | None) -> Reply:
    """A record after `at` moves, with all cards open or as `seat` saw it."""
    whole, moves, file = review.record.game, len(review.log), review.file
    then = whole if checks.integer("at", at, 0, moves) == moves else whole.rewound(at)
    table = then if seat is None else then.view(seat)
    return _table(table, review.labels, review.log, review.you) | {
        "key": key,
        "at": at,
        "legal": [],
        "result": result_words(then, review.labels, review.you) if then.is_over else None,
        "file": file and {"name": file.name, "game": file.number, "has_next": review.has_next},
    }


def analysis(review: Review) -> Reply:
    found = review.analysis()
    return found.to_dict() | {"costliest": [verdict.number for verdict in found.costliest(8)]}


def _table(
    table: Game | View, labels: Sequence[str], log: Sequence[LogEntry], you: int | None
) -> Reply:
    return {
        "rules": table.rules.to_dict(),
        "bottom": table.seat if isinstance(table, View) else 0,
        "seats": [
            {"name": labels[seat], "role": role(table, seat), "cards": _names(hand)}
            | _side(table.rules, seat, you)
            for seat, hand in enumerate(visible_hands(table))
        ],
        "you": you,
        "trump": table.trump.value,
        "trump_card": str(table.trump_card) if table.talon_size else None,
        "talon": table.talon_size,
        "discards": len(table.discards),
        "table": [_names(pair) for pair in table.table],
        "limit": table.limit,
        "to_play": table.to_play,
        "log": [_entry(entry, labels) for entry in log],
    }


def _side(rules: Rules, seat: int, you: int | None) -> Reply:
    if not rules.teams:
        return {}
    return {"team": team_number(rules, seat), "side": side_words(rules, seat, you)}


def _entry(entry: LogEntry, labels: Sequence[str]) -> Reply:
    told = entry._asdict() | {"move": str(entry.move)}
    if ending := entry.ending:
        table, words = [_names(pair) for pair in ending.table], ending.words(labels)[1]
        told["ending"] = ending._asdict() | {"table": table, "words": words}
    return told


def _names(cards: Iterable[Card | None]) -> list[str | None]:
    return [None if card is None else str(card) for card in cards]
