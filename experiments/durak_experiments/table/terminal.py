"""Playing a game, and stepping through a recorded one, in the terminal."""

import contextlib
import itertools
import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from durak_env import (
    AgentLike,
    Card,
    DurakError,
    Game,
    IllegalMoveError,
    Move,
    NotationError,
    Rules,
    SettingError,
    View,
    checks,
)
from durak_env.drawing.seats import visible_hands
from durak_env.files import require_new
from durak_experiments.analysis.adviser import Adviser
from durak_experiments.analysis.review import check_length
from durak_experiments.records import Record, write_records
from durak_experiments.table.console import Console
from durak_experiments.table.move_log import human_seat, labels_for, play_logged, result_words
from durak_experiments.table.pace import DEFAULT_PACE, checked_pace
from durak_experiments.table.session import YOU, GameSession, seat_opponents
from durak_experiments.table.transfers import barred_transfers
from durak_experiments.table.warm_up import warm_up

_PLAY_HELP = "Type a move's number, a card (10H) or a move (defend 10H, take); or hint, undo, quit."
_REPLAY_HELP = "Enter: the next move; b: back; a number: go to that move; q: quit."
_QUIT = ("quit", "q", "exit")
_MOVES_IN_A_ROW = 5


def play(
    opponents: AgentLike | Sequence[AgentLike] | None = None,
    rules: Rules | None = None,
    *,
    game: Game | None = None,
    seed: int | None = None,
    adviser: AgentLike | None = None,
    record: str | os.PathLike[str] | None = None,
    pace: float = DEFAULT_PACE,
    series: str | None = None,
    partner: AgentLike | None = None,
) -> Record:
    """Play seat 0 of a new deal, or of `game`, on standard input and output.

    `opponents` is one agent for all other seats, or a list. Like `adviser`, which gives the hints,
    it defaults to the strongest built-in agent. The new file `record` always holds the game so far.
    In a game of teams, a `partner` takes the even seats and `opponents` only the odd ones.

    With `series`, games follow one another until the person stops, and the seat on the last durak's
    "left" or "right" leads. The file then holds them all, and the last is returned.
    """
    seed, pace = checks.seed(seed), checked_pace(pace)
    if game is not None and (not isinstance(game, Game) or rules not in (None, game.rules)):
        raise SettingError("game must be a Game, and brings its own rules")
    game = game or Game(rules, seed)
    seated = seat_opponents(opponents, game.rules, partner)
    if adviser is not None:
        with Adviser(adviser, game.rules) as advice:
            advice.require("values")
    with contextlib.closing(GameSession(game, seated, adviser, seed, series=series)) as session:
        _play_games(session, None if record is None else _with_folder(require_new(record)), pace)
        return session.record()


def _play_games(session: GameSession, path: Path | None, pace: float) -> None:
    console, episodes = Console(session.labels, YOU), itertools.count(1)
    earlier: list[Record] = []

    def save() -> None:
        if path is not None:
            write_records(path, [*earlier, session.record()], overwrite=True)

    save()
    if console.is_live:
        warm_up(session.opponents, session.rules)
    console.say(_PLAY_HELP)
    try:
        _play_out(session, console, pace, save)
        while (so_far := session.state().series) is not None:
            save()
            console.say(so_far.tally_words(session.labels, YOU))
            console.say(so_far.lead_words(session.labels))
            if not _wants_another(console):
                break
            finished = session.record()
            session.deal_next(episodes)
            earlier.append(finished)
            console.say(f"\nGame {len(earlier) + 1}")
            _play_out(session, console, pace, save)
    except EOFError:
        console.say("\nThe game is left unfinished.")
    finally:
        save()
        if path is not None:
            print(f"The record is in {path}", file=sys.stderr)


def _play_out(
    session: GameSession, console: Console, pace: float, save: Callable[[], None]
) -> None:
    while not (table := session.state().table).is_over:
        if table.to_play == YOU and table.legal_moves() != [Move("pass")]:
            save()
            _take_turn(session, console)
            continue
        # Every move takes as long as any other, so a pause does not betray a choice.
        due = time.monotonic() + pace * console.is_live
        entry = session.play(Move("pass")) if table.to_play == YOU else session.advance()
        time.sleep(max(0, due - time.monotonic()))
        console.tell(entry)
    console.show(table, YOU)
    console.say("\n" + result_words(table, session.labels, YOU))


def _wants_another(console: Console) -> bool:
    with contextlib.suppress(EOFError):
        while (typed := console.ask("Another game? [Y/n] ").lower()) not in ("n", "no", *_QUIT):
            if typed in ("", "y", "yes"):
                return True
    return False


def _with_folder(path: Path) -> Path:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SettingError(
            f"cannot keep the record in {path.parent} ({error.strerror}); give --record a place"
        ) from None
    return path


def _take_turn(session: GameSession, console: Console) -> None:
    """Ask until a move is made or taken back."""
    table = session.state().table
    assert isinstance(table, View)
    places = [*visible_hands(table)[YOU], None]
    moves = sorted(table.legal_moves(), key=lambda move: places.index(move.card))
    console.show(table, YOU)
    menu = [f"{number:>3}) {move!s:12}" for number, move in enumerate(moves, 1)]
    for first in range(0, len(menu), _MOVES_IN_A_ROW):
        console.say(console.cards("".join(menu[first : first + _MOVES_IN_A_ROW]).rstrip()))
    while True:
        typed = console.ask("Your move: ")
        command = typed.lower()
        try:
            if command in _QUIT:
                raise EOFError
            if command in ("undo", "u"):
                return session.undo()
            if command in ("hint", "h"):
                for ranked in session.hint():
                    source = "" if ranked.proved else f", says {session.adviser_name}"
                    console.say(console.cards(f"  {ranked.move!s:14}{ranked.worth}") + source)
            elif command in ("", "help", "?"):
                console.say(_PLAY_HELP)
            else:
                return console.tell(session.play(_read_move(typed, moves, table)))
        except DurakError as error:
            console.say(str(error))


def _read_move(typed: str, moves: Sequence[Move], view: View) -> Move:
    if typed.isdecimal():
        if not 1 <= int(typed) <= len(moves):
            raise NotationError(f"there is no move {typed}; the numbers end at {len(moves)}")
        return moves[int(typed) - 1]
    try:
        card = Card.parse(typed)
    except NotationError:
        try:
            return Move.parse(typed)
        except NotationError:
            raise NotationError(f"{typed!r} is not a move. {_PLAY_HELP}") from None
    fitting = [move for move in moves if move.card == card]
    if len(fitting) > 1:
        raise IllegalMoveError(f"which do you mean: {' or '.join(map(str, fitting))}?")
    if not fitting and (why := barred_transfers(view).get(card)):
        target = next(attack for attack, defence in view.table if defence is None)
        raise IllegalMoveError(f"{card} does not beat {target}, and cannot transfer: {why}")
    # Where none fits, the game says why.
    return fitting[0] if fitting else Move("defend" if Move("take") in moves else "attack", card)


def replay(record: Record, seat: int | None = None) -> None:
    """Step through a record with all cards open, or as `seat` saw it.

    Once standard input ends, the rest of the game is printed.
    """
    check_length(record)
    whole, you = record.game, human_seat(record.agents)
    labels = labels_for(record.agents, you)
    if seat is not None:
        checks.integer("seat", seat, 0, whole.rules.players - 1)
    console, game, history = Console(labels, you), whole.rewound(), whole.history
    console.say(f"{whole.rules}\n{_REPLAY_HELP}")
    asking = True
    while True:
        made = len(game.history)
        console.show(game if seat is None else game.view(seat), seat or 0)
        if made == len(history):
            ending = result_words(whole, labels, you) if whole.is_over else "The record ends here."
            console.say(f"\n{ending}")
        target: int | None = None
        with contextlib.suppress(EOFError):
            target = _ask_where(console, made, len(history)) if asking else None
        if target is None:
            asking, target = False, made + 1
        if not 0 <= target <= len(history):
            return
        game = whole.rewound(max(target - 1, 0))
        if target:
            console.say(f"\nMove {target} of {len(history)}")
            console.tell(play_logged(game, history[target - 1][1]))


def _ask_where(console: Console, made: int, moves: int) -> int:
    """How many moves to show next; a number out of range ends the replay."""
    while True:
        typed = console.ask(f"{made}/{moves}> ").lower()
        steps = {"": made + 1, "n": made + 1, "b": max(made - 1, 0), "q": -1, "quit": -1}
        if typed in steps:
            return steps[typed]
        if typed.isdecimal() and int(typed) <= moves:
            return int(typed)
        console.say(f"The moves run from 0 to {moves}. {_REPLAY_HELP}")
